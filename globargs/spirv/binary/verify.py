"""Finding the fault in a module on which globargs has just failed."""

import re
import shutil

from globargs.spirv.binary import groups, op, operands
from globargs.spirv.binary.index import Index, malformed
from globargs.support import tools

# What compilers commonly write and globargs reads all the same.
_TOLERATED = re.compile(r"= Op(Spec)?Constant(Op|Composite)|= OpPhi|LoopMerge|Debug|[iI]nterface")


def verify(data: bytes) -> None:
    """Raises `Error` if the module is malformed."""
    _check_ids(Index(data))
    if validator := shutil.which("spirv-val"):
        try:
            tools.run([validator, "-"], data)
        except tools.ToolFailure as failure:
            if not _TOLERATED.search(failure.output):
                raise malformed(str(failure)) from None


def _check_ids(index: Index) -> None:
    words = index.words
    defined: dict[int, int] = {}
    for at in index.instructions():
        offset = operands.result_offset(index.opcode(at))
        if offset >= words[at] >> 16:
            raise malformed("operands are missing from the instruction", at)
        if offset and defined.setdefault(words[at + offset], at) != at:
            raise malformed("an id is defined again", at)
    if not all(map(operands.is_known, index.by_opcode)):
        return  # Any id may be the result of an unknown instruction.

    def is_type(result: int) -> bool:
        at = defined.get(result, len(words))
        is_untyped = operands.result_offset(index.opcode(at)) == 1
        return is_untyped and at < index.code_start and index.opcode(at) not in groups.PREAMBLE

    for at in index.instructions():
        opcode = index.opcode(at)
        if operands.result_offset(opcode) == 2 and not is_type(words[at + 1]):
            raise malformed(f"%{words[at + 1]} is not a type", at)
        named = [words[at + offset] for offset in index.id_offsets(at) or ()]
        for result in named:
            if result not in defined:
                raise malformed(f"%{result} is used but not defined", at)
        takes_values = opcode in (*groups.COMPOSITES, op.Variable, op.Store, *groups.TYPED_CHAINS)
        if takes_values and any(map(is_type, named)):
            raise malformed("a type stands for a value", at)
