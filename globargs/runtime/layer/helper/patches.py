"""Small changes to SPIR-V that come before lowering."""

from collections.abc import Mapping

from globargs.spirv.binary import op
from globargs.spirv.binary.enums import Decoration
from globargs.spirv.binary.index import Index, to_bytes
from globargs.spirv.module import refusing_bad_input

_INLINE, _DONT_INLINE = 1, 2


def specialise(module: bytes, values: Mapping[int, bytes]) -> bytes:
    """Fixes each specialisation constant at the value given for its id, or else at its default.

    Sizes and initial values may depend on them, so the driver cannot do this afterwards.
    """
    with refusing_bad_input():
        index = Index(module)
        words = index.words
        marks = index.decorated(Decoration.SPEC_ID)
        chosen = {target: values.get(words[at + 3]) for target, at in marks.items()}
        for at in index.find(op.SpecConstantTrue, op.SpecConstantFalse, op.SpecConstant):
            _fix(index, at, chosen.get(words[at + 2]))
        for at in sorted(set(marks.values()), reverse=True):
            del words[at : index.end(at)]
        return to_bytes(words, index.big_endian)


def _fix(index: Index, at: int, value: bytes | None) -> None:
    opcode, end = index.opcode(at), index.end(at)
    if opcode == op.SpecConstant:
        opcode = op.Constant
        if value is not None:
            number = int.from_bytes(value, "little")
            for position in range(at + 3, end):
                number, index.words[position] = divmod(number, 1 << 32)
    else:
        is_true = opcode == op.SpecConstantTrue if value is None else any(value)
        opcode = op.ConstantTrue if is_true else op.ConstantFalse
    index.words[at] = (end - at) << 16 | opcode


def inline_space_tests(module: bytes) -> bytes:
    """Asks for every function to be inlined, if any calls `to_global` or the like.

    llvmpipe crashes on one whose pointer it cannot trace, as it cannot through a call. chipStar's
    float atomics are such functions.
    """
    with refusing_bad_input():
        index = Index(module)
        if not index.code(op.GenericCastToPtrExplicit):
            return module
        for at in index.find(op.Function):
            index.words[at + 3] = index.words[at + 3] & ~_DONT_INLINE | _INLINE
        return to_bytes(index.words, index.big_endian)
