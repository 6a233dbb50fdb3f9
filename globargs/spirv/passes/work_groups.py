"""Mesa does a work-group's reductions, scans, votes and broadcasts within each subgroup.

So each subgroup does its part, and the parts meet in local memory.
"""

from functools import cache, partial

from globargs.model.target import Obstacle, Target, Unrepairable
from globargs.spirv.analysis.collectives import (
    ARITHMETIC,
    BROADCASTS,
    EXCLUSIVE,
    EXTREMES,
    REDUCE,
    VOTES,
)
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.enums import BuiltIn, Scope
from globargs.spirv.binary.named import Operands
from globargs.spirv.ir.builder import Builder, replace_each
from globargs.spirv.ir.code import Instruction
from globargs.spirv.ir.numbers import Number
from globargs.spirv.ir.program import Program
from globargs.spirv.passes import idioms
from globargs.spirv.passes.exchange import MOST_SUBGROUPS, Exchange, barrier
from globargs.support.names import show

SUMMARY = "extends reductions, scans, votes and broadcasts from a warp to the whole block"

_RELAXED = 0


def run(program: Program, target: Target) -> bool:
    index = program.index
    scoped = index.code(*groups.SCOPED_GROUPS)
    scopes = index.declared.keys() & index.column(Operands.execution, scoped)
    whole = {scope for scope in scopes if program.number(scope) == Scope.WORKGROUP}
    wanted = index.by_id(index.where(Operands.execution, whole, scoped))
    exchange = cache(partial(Exchange, program))

    def build(code: Builder, each: Instruction) -> int:
        _check(code, each)
        if each.opcode in VOTES:
            return _vote(code, exchange(32, 1), each)
        bits = program.bits(program.scalar_type(each.type))
        if each.opcode in BROADCASTS:
            for_scalar = partial(_broadcast, code, exchange(max(bits, 32), 1), each)
        elif bits == 32 and ARITHMETIC.get(each.opcode) == op.IAdd and each.operation == REDUCE:
            for_scalar = partial(_count, code, exchange(32, 1))
        else:
            for_scalar = partial(_gather, code, exchange(max(bits, 32), MOST_SUBGROUPS), each)
        return code.by_component(each.type, for_scalar, each.value)

    functions = program.functions_at(wanted.values())
    return replace_each(program, functions, lambda each: each.id in wanted, build)


def _check(code: Builder, each: Instruction) -> None:
    is_fold = each.opcode in (*ARITHMETIC, *EXTREMES) and each.operation <= EXCLUSIVE
    if not (is_fold or each.opcode in (*VOTES, *BROADCASTS)):
        name = code.program.outline.name(code.function.id)
        cause = f"{show(name)} asks a whole block for an operation that rusticl has only for a warp"
        raise Unrepairable(Obstacle(name, cause, "pass the values through shared memory"))


def _vote(code: Builder, exchange: Exchange, each: Instruction) -> int:
    is_any, one = VOTES[each.opcode] == op.LogicalOr, code.editor.integer(32, 1)
    decides = each.predicate if is_any else code.compute(op.LogicalNot, each.predicate)
    count = _count(code, exchange, code.select(decides, one, code.like(one, 0)))
    return code.compare(op.INotEqual if is_any else op.IEqual, count, code.like(one, 0))


def _count(code: Builder, exchange: Exchange, value: int) -> int:
    """Unlike `_gather` it can do without the warps that have returned, as HIP's votes must."""
    zero, type_id = code.like(value, 0), code.program.type_of(value)
    exchange.write(code, zero, zero)
    barrier(code)
    how = code.like(value, Scope.WORKGROUP), code.like(value, _RELAXED)
    code.value(op.AtomicIAdd, type_id, exchange.place(code, zero), *how, value)
    barrier(code)
    total = exchange.read(code, zero, type_id)
    barrier(code)
    return total


def _broadcast(code: Builder, exchange: Exchange, each: Instruction, value: int) -> int:
    slot = code.editor.integer(32, 0)
    (source,) = each.after(Operands.value)
    is_source = idioms.linear_id(code).equals(idioms.linear(code, code.components(source)))
    code.when(is_source.id, lambda: exchange.write(code, slot, value))
    barrier(code)
    result = exchange.read(code, slot, code.program.type_of(value))
    barrier(code)
    return result


def _gather(code: Builder, exchange: Exchange, each: Instruction, value: int) -> int:
    type_id, scope = code.program.type_of(value), code.editor.integer(32, Scope.SUBGROUP)

    def in_subgroup(operation: int) -> int:
        return code.value(each.opcode, type_id, scope, operation, value)

    is_scan = each.operation != REDUCE
    subgroup = code.load(code.program.built_in(BuiltIn.SUBGROUP_ID))
    exchange.write(code, subgroup, in_subgroup(REDUCE))
    barrier(code)

    # Every work-item joins the parts in the same order, so that all get the same float.
    end = subgroup if is_scan else code.load(code.program.built_in(BuiltIn.NUM_SUBGROUPS))

    def join_next(slot: int, so_far: int) -> int:
        return idioms.join(code, each.opcode, so_far, exchange.read(code, slot, type_id))

    first = exchange.read(code, code.like(end, 0), type_id)
    total = code.fold(first, code.like(end, 1), end, join_next)
    barrier(code)
    if not is_scan:
        return total
    own = in_subgroup(each.operation)
    is_first = Number(code, subgroup).equals(0).id
    return code.select(is_first, own, idioms.join(code, each.opcode, total, own))
