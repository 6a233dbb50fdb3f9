"""Mesa does trace a generic pointer that is only offset, loaded from and stored to."""

from collections.abc import Iterable
from functools import cache

from globargs.spirv.analysis import pointers
from globargs.spirv.binary import op
from globargs.spirv.binary.enums import Space
from globargs.spirv.ir.code import Function, Instruction
from globargs.spirv.ir.program import Program

_NEAR = (Space.LOCAL, Space.FUNCTION)
_WIDEST = 64
_LOOP_DEPTH = 4
_QUERIES = (op.GenericCastToPtrExplicit, op.GenericPtrMemSemantics)
CASTS = (op.PtrCastToGeneric, op.GenericCastToPtr, *_QUERIES)


def to_inline(
    program: Program, functions: Iterable[Function], *, through_calls: bool
) -> set[Function] | None:
    """What Mesa must inline to trace each local and private pointer. None if that is not enough."""
    near: list[tuple[Function, int]] = []
    for function in functions:
        for each in function.instructions(*CASTS):
            if each.opcode in _QUERIES or program.space(each.type) in _NEAR:
                return None
            if program.space_of(each.pointer) in _NEAR:
                near.append((function, each.id))
    uses, inlined, seen = cache(Function.uses), set(), set()
    for function, value in near:
        if value in seen:
            continue
        seen.add(value)
        for user in uses(function)[value]:
            if pointers.base_position(program, user) is not None:
                near.append((function, user.id))
            elif through_calls and _calls_a_body(program, user):
                inlined.add(callee := program.function(user.function))
                pairs = zip(user.arguments, callee.parameters, strict=True)
                near += [(callee, parameter.id) for given, parameter in pairs if given == value]
            elif not _is_simple(program, user, value, through_calls):
                return None
    return inlined


def drop_idle_phis(program: Program, function: Function) -> None:
    """In unoptimised code, a loop leaves one for each pointer that it does not even change."""
    same = {each.id: each.operand for each in function.instructions(op.CopyObject)}
    phis = [phi for phi in function.instructions(op.Phi) if program.space(phi.type) is not None]

    def original(value: int) -> int:
        while value in same:
            value = same[value]
        return value

    idle: set[Instruction] = set()
    for _ in range(_LOOP_DEPTH):
        for phi in phis:
            sources = {original(value) for value, _ in phi.edges()} - {phi.id}
            if len(sources) == 1 and phi not in idle:
                same[phi.id] = sources.pop()
                idle.add(phi)
    function.remove(idle)
    function.rename({phi.id: original(phi.id) for phi in idle})


def _is_simple(program: Program, access: Instruction, pointer: int, through_calls: bool) -> bool:
    """Later repairs need the space of a copy or an unaligned access, and do not follow calls."""
    is_plain = access.opcode == op.Load or (access.opcode == op.Store and access.value != pointer)
    if not through_calls:
        return is_plain
    if program.space_of(pointers.root(program, pointer)) in _NEAR:
        is_copy = access.opcode in (op.CopyMemory, op.CopyMemorySized)
        return is_plain or (is_copy and not {*map(program.space_of, access.inputs())} & {*_NEAR})
    if not is_plain:
        return False
    bits = program.bits(access.type or program.type_of(access.value))
    return 8 * pointers.alignment(access) >= (bits or _WIDEST)


def _calls_a_body(program: Program, each: Instruction) -> bool:
    return each.opcode == op.FunctionCall and each.function in program.outline.bodies
