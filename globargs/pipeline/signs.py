"""The tests of order.py: signs that a module may need a pass.

Every module meets every test, so each looks at the text or the index, and decodes nothing.
"""

import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from globargs.model import chipstar, tables
from globargs.model.quirks import Quirk
from globargs.pipeline.request import Product
from globargs.spirv.binary import groups, op, std
from globargs.spirv.binary.enums import BuiltIn, Capability, Decoration, Mode, Space

if TYPE_CHECKING:
    from globargs.spirv.binary.index import Index

_OPENCL_LANGUAGES = (3, 6)
_SYCL = 4
_WIDE_MINUS_TWO = (-2).to_bytes(8, "little", signed=True)

Test = Callable[[Product], object]


def has(*opcodes: int) -> Test:
    return lambda it: it.index.has(*opcodes)


def holds(*names: str) -> Test:
    return lambda it: all(name.encode() in it.index.data for name in names)


def matches(pattern: str) -> Test:
    return lambda it: re.search(pattern, it.llvm.text)


def in_hip_or_sycl(*opcodes: int) -> Test:
    """For what HIP and SYCL promise. chipStar's library makes a module OpenCL C."""

    def applies(it: Product) -> object:
        if not it.index.has(*opcodes):
            return False
        is_opencl = any(s.source_language in _OPENCL_LANGUAGES for s in it.index.each(op.Source))
        return not is_opencl or holds(chipstar.HOLDER)(it) or holds(chipstar.NO_INDIRECT_ACCESS)(it)

    return applies


def _spaces(index: "Index", positions: Iterable[int]) -> set[int]:
    from globargs.spirv.binary.named import Operands

    return set(index.column(Operands.storage_class, positions))


def has_variables(index: "Index") -> bool:
    spaces = _spaces(index, index.declarations(*groups.VARIABLES))
    holds_addresses = index.has(op.SpecConstantOp, op.SpecConstantComposite) or index.imports
    return bool(spaces - {Space.INPUT, Space.LOCAL, Space.CONSTANT} or holds_addresses)


def needs_globals(it: Product) -> bool:
    if not it.target:
        return not it.is_translated
    return it.request.purpose != "compiler" or has_variables(it.index)


def has_subgroups(it: Product) -> bool:
    kinds = range(Capability.GROUP_NON_UNIFORM, Capability.GROUP_NON_UNIFORM_QUAD + 1)
    return not it.index.capabilities.isdisjoint(kinds)


def has_host_access(it: Product) -> bool:
    from globargs.spirv.analysis.host_access import CAPABILITIES

    return not it.index.capabilities.isdisjoint(CAPABILITIES)


def mixes_spaces(it: Product) -> bool:
    spaces = _spaces(it.index, it.index.find(*groups.POINTER_TYPES))
    asks = it.index.has(op.GenericCastToPtrExplicit, op.GenericPtrMemSemantics)
    return Space.GENERIC in spaces and bool(asks or spaces & {Space.LOCAL, Space.FUNCTION})


def has_literal_pointers(it: Product) -> bool:
    index = it.index
    types = {each.id for each in index.each(op.TypePointer)}
    return not types.isdisjoint(map(index.type_at, index.find(op.ConstantNull, op.Undef)))


def has_initializers(it: Product) -> bool:
    modes = it.index.each(op.ExecutionMode)
    return any(each.mode in (Mode.INITIALIZER, Mode.FINALIZER) for each in modes)


def has_own_warps(it: Product) -> object:
    """Only llvmpipe has."""
    return it.target and it.target.subgroup_sizes


def reads(*built_ins: int) -> Test:
    return lambda it: any(kind in built_ins for kind in it.index.built_ins.values())


def may_hide_barriers(it: Product) -> object:
    counts = reads(BuiltIn.NUM_SUBGROUPS, BuiltIn.NUM_ENQUEUED_SUBGROUPS, BuiltIn.SUBGROUP_ID)
    return it.index.has(op.FunctionCall) and (it.index.has(op.ControlBarrier) or counts(it))


def is_sycl(it: Product) -> bool:
    return any(each.source_language == _SYCL for each in it.index.each(op.Source))


def requires_warps(it: Product) -> bool:
    return any(each.mode == Mode.SUBGROUP_SIZE for each in it.index.each(op.ExecutionMode))


def has_local(it: Product) -> bool:
    return Space.LOCAL in _spaces(it.index, it.index.find(op.TypePointer))


def repeats_an_array(it: Product) -> bool:
    shapes = [(each.element_type, each.length) for each in it.index.each(op.TypeArray)]
    return len(set(shapes)) < len(shapes)


def has_empty_table(it: Product) -> object:
    return it.index.has(op.ConstantNull) and holds(tables.ARGUMENTS_PREFIX)(it)


def calls_library(it: Product) -> bool:
    return any(chipstar.LIBRARY_PREFIX in name for name in it.index.imports.values())


def branches_on_no_radeon(it: Product) -> object:
    is_no_radeon = it.target and Quirk.SLOW_GLOBAL_READS not in it.target.quirks
    return is_no_radeon and it.index.has(op.BranchConditional, op.Switch)


def needs_fusing(it: Product) -> bool:
    return it.index.calls(std.fma, std.ldexp, std.sin, std.cos, std.tan)


def has_doubles(it: Product) -> bool:
    return any(each.width == 64 for each in it.index.each(op.TypeFloat))


def rounds_doubles(it: Product) -> bool:
    return it.index.calls(std.trunc, std.rint, std.round, std.modf) and has_doubles(it)


def states_roundings(it: Product) -> object:
    return has_doubles(it) and it.index.decorated(Decoration.ROUNDING)


def converts_floats(it: Product) -> bool:
    return it.index.has(op.FConvert, op.ConvertFToS, op.ConvertFToU) or has_doubles(it)


def takes_remainders(it: Product) -> bool:
    return it.index.has(op.FRem, op.FMod) or it.index.calls(std.fmod, std.remainder, std.remquo)


def may_hold_disguises(it: Product) -> object:
    is_spared = it.target and Quirk.LOADS_EAGERLY not in it.target.quirks
    return is_spared and it.index.has(op.ConvertUToPtr) and _WIDE_MINUS_TWO in it.index.data


def has_slow_sums(it: Product) -> object:
    is_slow = it.target and it.target.float_sums != "loop"
    return is_slow and it.index.has(op.AtomicCompareExchange) and it.index.has(op.FAdd)


def may_allocate(it: Product) -> object:
    from globargs.model.heap import HINT

    if it.module.is_spirv:
        return re.search(HINT, " ".join(it.index.imports.values()))
    return re.search(rf"\ndeclare .*(?:{HINT})", it.llvm.text)


def recurses(it: Product) -> object:
    from globargs.plan import callgraph

    return callgraph.cycles(it.spirv.symbols.callees)


def may_overflow_unseen(it: Product) -> object:
    is_chipstars = holds(chipstar.HOLDER)(it) or holds(chipstar.NO_INDIRECT_ACCESS)(it)
    return is_chipstars and it.request.purpose != "compiler" and recurses(it)


def may_have_lost_addresses(it: Product) -> object:
    """On the other routes, converting the globals finds that out."""
    return (
        it.request.abi == "native"
        and it.index.has(op.SpecConstantOp, op.Undef, op.FunctionPointerCallINTEL)
        and holds(chipstar.INFO)(it)
        and not holds(tables.MANIFEST_PREFIX)(it)
    )


def awaits_chipstar(function: str) -> Test:
    def applies(it: Product) -> bool:
        is_first_hook = it.request.purpose == "compiler" and it.request.abi is None
        return is_first_hook and f" @{function}(" in it.llvm.text

    return applies


def needs_layout(it: Product) -> object:
    is_final = it.target or it.repairs or it.output in ("spv", "spvasm")
    return is_final and it.had_odd_layouts
