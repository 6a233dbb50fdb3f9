"""Finding the fault in a module on which globargs has just failed."""

import re
import shutil

from globargs.spirv.binary import groups, op, operands
from globargs.spirv.binary.editor import Editor, instruction
from globargs.spirv.binary.index import Index, malformed
from globargs.support import tools

# What compilers commonly write and globargs reads all the same.
_TOLERATED = re.compile(r"= Op(Spec)?Constant(Op|Composite)|= OpPhi|LoopMerge|Debug|[iI]nterface")
_TAKE_VALUES = (*groups.COMPOSITES, op.Variable, op.Store, op.Phi, *groups.TYPED_CHAINS)


def verify(data: bytes) -> None:
    """Raises `Error` if the module is malformed."""
    index = Index(data)
    _check_ids(index)
    if validator := shutil.which("spirv-val"):
        try:
            tools.run([validator, "-"], _with_null_addresses(index))
        except tools.ToolFailure as failure:
            if not _TOLERATED.search(failure.output):
                raise malformed(str(failure)) from None


def _with_null_addresses(index: Index) -> bytes:
    """The validator stops at the first fault, so a compiler's invalid cast would hide the rest."""
    pointers, editor = {each.id for each in index.each(op.TypePointer)}, Editor(index)
    for result, at in index.by_id(index.declarations(op.SpecConstantOp)).items():
        if index.type_at(at) in pointers:
            editor.replace(at, instruction(op.ConstantNull, index.type_at(at), result))
    return editor.finish()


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
        if opcode in _TAKE_VALUES and any(map(is_type, named)):
            raise malformed("a type stands for a value", at)
