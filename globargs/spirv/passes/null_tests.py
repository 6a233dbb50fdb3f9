"""llvmpipe crashes on `p ? *p : 0` if `p` is null in every lane, since it loads before it tests."""

from globargs.model.target import Target
from globargs.spirv.analysis import pointers
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.enums import Space
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.code import Function, Instruction
from globargs.spirv.ir.program import Program
from globargs.spirv.ir.promote import promote_pointers
from globargs.spirv.passes import idioms

SUMMARY = "keeps llvmpipe from loading through a pointer before it is tested for null"

_EQUALITY = (op.IEqual, op.INotEqual, op.PtrEqual, op.PtrNotEqual)
_FAR = (Space.GLOBAL, Space.CONSTANT, Space.GENERIC)


def run(program: Program, target: Target) -> bool:
    index, words = program.index, program.index.words
    addresses = {words[at + 2] for at in index.code(op.ConvertPtrToU)}
    tests = [
        at
        for at in index.code(*_EQUALITY)
        if index.opcode(at) not in (op.IEqual, op.INotEqual)
        or addresses & {*words[at + 3 : at + 5]}
    ]
    return any([_guard(program, function) for function in program.functions_at(tests)])  # noqa: C419


def _guard(program: Program, function: Function) -> bool:
    promote_pointers(program, function)
    tested = set()
    for test in function.instructions(*_EQUALITY):
        sides = pointers.compared(program, test)
        for pointer, other in (sides, sides[::-1]):
            if program.space(program.type_of(pointer)) in _FAR and pointers.is_null(program, other):
                tested |= _roots(program, pointer)
    if not tested:
        return False

    def exposed(each: Instruction) -> list[int]:
        """A callee may be inlined, and then its loads are as much at risk."""
        is_write = each.opcode == op.Store or each.opcode in groups.ATOMICS[1:]
        positions = each.id_positions[1:] if each.opcode == op.FunctionCall else ()
        return [
            position
            for position in positions or (() if is_write else pointers.accessed(program, each))
            if program.space(program.type_of(each.operands[position])) in _FAR
            and not tested.isdisjoint(_roots(program, each.operands[position]))
        ]

    risky = {each: positions for each in function.instructions() if (positions := exposed(each))}
    code = Builder(program, function)
    for each in code.visit(risky.__contains__):
        for position in risky[each]:
            pointer = each.operands[position]
            address = idioms.per_lane(code, code.address(pointer))
            each.operands[position] = code.value(
                op.ConvertUToPtr, program.type_of(pointer), address
            )
        code.keep(each)
    return bool(risky)


def _roots(program: Program, pointer: int) -> set[tuple[int, bool]]:
    """What it is made from, and whether it was loaded from there, as -O0 does anew for each use."""
    found, pending = set(), [(pointer, False)]
    while pending:
        value, is_loaded = pending.pop()
        made = program.definition(pointers.root(program, value))
        if (made.id, is_loaded) not in found and (is_loaded or made.id in program.values):
            found.add((made.id, is_loaded))
            if made.opcode == op.Phi:
                pending += ((each, is_loaded) for each in made.operands[::2])
            elif made.opcode == op.Load:
                pending.append((made.operands[0], True))
    return found
