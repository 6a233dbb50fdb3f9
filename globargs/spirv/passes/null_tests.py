"""llvmpipe crashes on `p ? *p : 0` if `p` is null in every lane, since it loads before it tests."""

from globargs.model.target import Target
from globargs.spirv.analysis import pointers
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.enums import Space
from globargs.spirv.binary.named import Operands
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.code import Function, Instruction
from globargs.spirv.ir.program import Program
from globargs.spirv.ir.promote import promote_pointers
from globargs.spirv.passes import idioms

SUMMARY = "keeps llvmpipe from loading through a pointer before it is tested for null"

_EQUALITY = (op.IEqual, op.INotEqual, op.PtrEqual, op.PtrNotEqual)
_WRITES = {op.Store, *groups.ATOMICS} - {op.AtomicLoad}
_FAR = (Space.GLOBAL, Space.CONSTANT, Space.GENERIC)


def run(program: Program, target: Target) -> bool:
    index = program.index
    addresses = index.by_id(index.code(op.ConvertPtrToU))
    tests = list(index.code(op.PtrEqual, op.PtrNotEqual))
    for side in Operands.operand_1, Operands.operand_2:
        tests += index.where(side, addresses, index.code(op.IEqual, op.INotEqual))
    changes = [_guard(program, function) for function in program.functions_at(sorted(tests))]
    return any(changes)


def _guard(program: Program, function: Function) -> bool:
    promote_pointers(program, function)
    tested = set()
    for test in function.instructions(*_EQUALITY):
        sides = pointers.compared(program, test)
        for pointer, other in (sides, sides[::-1]):
            if program.space_of(pointer) in _FAR and pointers.is_null(program, other):
                tested |= _roots(program, pointer)
    if not tested:
        return False

    def exposed(each: Instruction) -> list[int]:
        """A callee may be inlined, and then its loads are as much at risk."""
        if each.opcode in _WRITES:
            return []
        is_call = each.opcode == op.FunctionCall
        return [
            position
            for position in (each.id_positions[1:] if is_call else pointers.accessed(program, each))
            if program.space_of(each.operands[position]) in _FAR
            and not tested.isdisjoint(_roots(program, each.operands[position]))
        ]

    risky = {each: positions for each in function.instructions() if (positions := exposed(each))}
    code = Builder(program, function)
    for each in code.visit(risky.__contains__):
        for position in risky[each]:
            each.operands[position] = idioms.per_lane_pointer(code, each.operands[position])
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
                pending += ((each, is_loaded) for each, _ in made.edges())
            elif made.opcode == op.Load:
                pending.append((made.pointer, True))
    return found
