"""Mesa takes `memcpy(&a[0], b, 12)` to touch only `a[0]`, and goes on using the old `a[2]`.

LLVM's back end writes `memmove` as the same instruction, so the two ends may also overlap.
"""

import math

from globargs.model.target import Target
from globargs.spirv.analysis import pointers
from globargs.spirv.analysis.constants import Evaluator
from globargs.spirv.analysis.types import Types, Unsupported
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.enums import ALIGNED_ACCESS, Space
from globargs.spirv.ir.builder import Builder, replace_each
from globargs.spirv.ir.code import Instruction
from globargs.spirv.ir.program import Program
from globargs.spirv.passes import idioms

SUMMARY = "gives a type to each copy that may span several elements or members"

_LARGEST_UNIT = 8
# Mesa unrolls a typed copy.
_MOST_UNITS = 64


def run(program: Program, target: Target) -> bool:
    types = Evaluator(program.index).types

    def is_risky(each: Instruction) -> bool:
        if each.opcode != op.CopyMemorySized:
            return False
        covered = (_is_covered(program, types, each, e) for e in (each.destination, each.source))
        return not all(covered) or _is_within_variable(program, each)

    return replace_each(program, program.functions_with(op.CopyMemorySized), is_risky, _retype)


def _is_covered(program: Program, types: Types, copy: Instruction, pointer: int) -> bool:
    """Whether what Mesa takes the pointer to name holds all the bytes, or never changes."""
    if program.space_of(pointer) == Space.CONSTANT:
        return True
    made, size = _uncast(program, pointer), program.number(copy.size)
    if made.opcode in groups.VARIABLES:
        return True
    held = program.pointee(made.type) if made.opcode in groups.TYPED_CHAINS else 0
    try:
        return bool(held) and size is not None and size <= types.layout(held).size
    except Unsupported:
        return False


def _uncast(program: Program, pointer: int) -> Instruction:
    made = program.definition(pointer)
    while made.opcode in groups.POINTER_CASTS and (base := pointers.origin(program, made)):
        made = program.definition(base)
    return made


def _is_within_variable(program: Program, copy: Instruction) -> bool:
    """From the start of a variable to one of its parts, or the reverse."""
    ends = copy.destination, copy.source
    starts = {made.id for end in ends if (made := _uncast(program, end)).opcode == op.Variable}
    return {pointers.root(program, end) for end in ends} == starts and len(starts) == 1


def _may_overlap(program: Program, copy: Instruction) -> bool:
    ends = copy.destination, copy.source
    spaces = set(map(program.space_of, ends))
    roots = {pointers.root(program, end) for end in ends}
    are_apart = len(roots) == 2 and all(program.definition(r).opcode == op.Variable for r in roots)
    return not are_apart and (len(spaces) == 1 or spaces == {Space.GENERIC, Space.GLOBAL})


def _retype(code: Builder, copy: Instruction) -> None:
    program, editor = code.program, code.editor
    to, source, length = copy.destination, copy.source, copy.size
    size, may_overlap = program.number(length), _may_overlap(program, copy)
    unit = math.gcd(size or 1, pointers.alignment(copy) or 1, _LARGEST_UNIT)
    if size is None:
        count = code.cast(op.UConvert, program.address_type, length)
    else:
        count = editor.integer(program.address_bits, size // unit)
    if not size or size // unit > _MOST_UNITS:
        is_backward = may_overlap and code.compare(
            op.ULessThan, code.address(source), code.address(to)
        )
        idioms.copy(code, to, source, count, unit, is_backward)
        return
    whole = editor.type(op.TypeArray, editor.integer_type(8 * unit), count)
    to, source = (idioms.pointing_to(code, end, whole) for end in (to, source))
    if may_overlap:
        held = code.value(op.Load, whole, source, ALIGNED_ACCESS, unit)
        code.do(op.Store, to, held, ALIGNED_ACCESS, unit)
    else:
        code.do(op.CopyMemory, to, source, ALIGNED_ACCESS, unit)
