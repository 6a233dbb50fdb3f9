"""Every rewrite of a module, in the order in which they run, and why each stands where it does.

A pass is the file of that name in llvm/passes or spirv/passes. It is imported only if its test
holds, so the test must be cheap: it looks at the text or the index, and decodes nothing.
"""

import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

from globargs.model import chipstar, tables
from globargs.model.quirks import Quirk
from globargs.pipeline import lowering, steps
from globargs.pipeline.request import Product
from globargs.spirv.binary import groups, op, std
from globargs.spirv.binary.enums import BuiltIn, Capability, Mode, Space

if TYPE_CHECKING:
    from globargs.spirv.binary.index import Index

_OPENCL_LANGUAGES = (3, 6)
_SYCL = 4
_MOST_TUNED = 2 << 20
_WIDE_MINUS_TWO = (-2).to_bytes(8, "little", signed=True)

Test = Callable[[Product], object]


class Pass(NamedTuple):
    name: str
    applies: Test
    quirk: Quirk | None = None
    """It runs only for a target that has this."""
    needs_target: bool = True
    step: Callable[[Product], None] | None = None
    """What does the work, if that is the pipeline itself and no file of passes."""
    for_validator: bool = False
    """It matters only to the validator, which rusticl spares what its own front end writes."""
    for_whole_program: bool = False
    """A unit that is yet to be linked seems to need it, and does not."""
    before_linking: bool = False
    """It also runs on each unit, since the linker would choke on what it removes."""
    before_chipstar: bool = False
    """Under `wrap` it also runs ahead of chipStar's passes."""
    after_back_end: bool = False
    """What LLVM's own back end writes needs it even without a target."""


def _has(*opcodes: int) -> Test:
    return lambda it: it.index.has(*opcodes)


def _holds(*names: str) -> Test:
    return lambda it: all(name.encode() in it.index.data for name in names)


def _matches(pattern: str) -> Test:
    return lambda it: re.search(pattern, it.llvm.text)


def _in_hip(*opcodes: int) -> Test:
    """For what HIP and SYCL promise. chipStar's library makes a module OpenCL C."""

    def applies(it: Product) -> object:
        if not it.index.has(*opcodes):
            return False
        is_opencl = any(s.source_language in _OPENCL_LANGUAGES for s in it.index.each(op.Source))
        return (
            not is_opencl or _holds(chipstar.HOLDER)(it) or _holds(chipstar.NO_INDIRECT_ACCESS)(it)
        )

    return applies


def _spaces(index: "Index", positions: Iterable[int]) -> set[int]:
    from globargs.spirv.binary.named import Operands

    return set(index.column(Operands.storage_class, positions))


def has_variables(index: "Index") -> bool:
    spaces = _spaces(index, index.declarations(*groups.VARIABLES))
    holds_addresses = index.has(op.SpecConstantOp, op.SpecConstantComposite) or index.imports
    return bool(spaces - {Space.INPUT, Space.LOCAL, Space.CONSTANT} or holds_addresses)


def _needs_globals(it: Product) -> bool:
    if not it.target:
        return not it.is_translated
    return it.request.purpose != "compiler" or has_variables(it.index)


def _has_subgroups(it: Product) -> bool:
    kinds = range(Capability.GROUP_NON_UNIFORM, Capability.GROUP_NON_UNIFORM_QUAD + 1)
    return not it.index.capabilities.isdisjoint(kinds)


def _has_host_access(it: Product) -> bool:
    from globargs.spirv.analysis.host_access import CAPABILITIES

    return not it.index.capabilities.isdisjoint(CAPABILITIES)


def _mixes_spaces(it: Product) -> bool:
    spaces = _spaces(it.index, it.index.find(*groups.POINTER_TYPES))
    asks = it.index.has(op.GenericCastToPtrExplicit, op.GenericPtrMemSemantics)
    return Space.GENERIC in spaces and bool(asks or spaces & {Space.LOCAL, Space.FUNCTION})


def _has_initializers(it: Product) -> bool:
    modes = it.index.each(op.ExecutionMode)
    return any(each.mode in (Mode.INITIALIZER, Mode.FINALIZER) for each in modes)


def _has_own_warps(it: Product) -> object:
    """Only llvmpipe has."""
    return it.target and it.target.subgroup_sizes


def _reads(*built_ins: int) -> Test:
    return lambda it: any(kind in built_ins for kind in it.index.built_ins.values())


def _may_hide_barriers(it: Product) -> object:
    counts = _reads(BuiltIn.NUM_SUBGROUPS, BuiltIn.NUM_ENQUEUED_SUBGROUPS, BuiltIn.SUBGROUP_ID)
    return it.index.has(op.FunctionCall) and (it.index.has(op.ControlBarrier) or counts(it))


def _is_sycl(it: Product) -> bool:
    return any(each.source_language == _SYCL for each in it.index.each(op.Source))


def _requires_warps(it: Product) -> bool:
    return any(each.mode == Mode.SUBGROUP_SIZE for each in it.index.each(op.ExecutionMode))


def _has_local(it: Product) -> bool:
    return Space.LOCAL in _spaces(it.index, it.index.find(op.TypePointer))


def _repeats_an_array(it: Product) -> bool:
    shapes = [(each.element_type, each.length) for each in it.index.each(op.TypeArray)]
    return len(set(shapes)) < len(shapes)


def _has_empty_table(it: Product) -> object:
    return it.index.has(op.ConstantNull) and _holds(tables.ARGUMENTS_PREFIX)(it)


def _calls_library(it: Product) -> bool:
    return any(chipstar.LIBRARY_PREFIX in name for name in it.index.imports.values())


def _branches_on_no_radeon(it: Product) -> object:
    is_no_radeon = it.target and Quirk.SLOW_GLOBAL_READS not in it.target.quirks
    return is_no_radeon and it.index.has(op.BranchConditional, op.Switch)


def _needs_fusing(it: Product) -> bool:
    return it.index.calls(std.fma, std.ldexp, std.sin, std.cos, std.tan)


def _has_doubles(it: Product) -> bool:
    return any(each.width == 64 for each in it.index.each(op.TypeFloat))


def _converts_floats(it: Product) -> bool:
    return it.index.has(op.FConvert, op.ConvertFToS, op.ConvertFToU) or _has_doubles(it)


def _takes_remainders(it: Product) -> bool:
    return it.index.has(op.FRem, op.FMod) or it.index.calls(std.fmod, std.remainder, std.remquo)


def _is_worth_tuning(it: Product) -> bool:
    """A module that needs nothing keeps its bytes, and a very large one is not kept waiting."""
    made = [repair.name for repair in it.repairs]
    return len(it.index.data) <= _MOST_TUNED and any_matters(made, is_validated=False, is_unit=True)


def _may_hold_disguises(it: Product) -> object:
    is_spared = it.target and Quirk.LOADS_EAGERLY not in it.target.quirks
    return is_spared and it.index.has(op.ConvertUToPtr) and _WIDE_MINUS_TWO in it.index.data


def _has_slow_sums(it: Product) -> object:
    is_slow = it.target and it.target.float_sums != "loop"
    return is_slow and it.index.has(op.AtomicCompareExchange) and it.index.has(op.FAdd)


def _may_allocate(it: Product) -> object:
    from globargs.model.heap import HINT

    if it.module.is_spirv:
        return re.search(HINT, " ".join(it.index.imports.values()))
    return re.search(rf"\ndeclare .*(?:{HINT})", it.llvm.text)


def _recurses(it: Product) -> object:
    from globargs.plan import callgraph

    return callgraph.cycles(it.spirv.symbols.callees)


def _may_overflow_unseen(it: Product) -> object:
    is_chipstars = _holds(chipstar.HOLDER)(it) or _holds(chipstar.NO_INDIRECT_ACCESS)(it)
    return is_chipstars and it.request.purpose != "compiler" and _recurses(it)


def _may_have_lost_addresses(it: Product) -> object:
    """On the other routes, converting the globals finds that out."""
    return (
        it.request.abi == "native"
        and it.index.has(op.SpecConstantOp, op.Undef, op.FunctionPointerCallINTEL)
        and _holds(chipstar.INFO)(it)
        and not _holds(tables.MANIFEST_PREFIX)(it)
    )


def _awaits_chipstar(function: str) -> Test:
    def applies(it: Product) -> bool:
        is_first_hook = it.request.purpose == "compiler" and it.request.abi is None
        return is_first_hook and f" @{function}(" in it.llvm.text

    return applies


def _needs_layout(it: Product) -> object:
    is_final = it.target or it.repairs or it.output in ("spv", "spvasm")
    return is_final and it.had_odd_layouts


def _step(name: str, applies: Test, step: Callable[[Product], None]) -> Pass:
    return Pass(name, applies, needs_target=False, step=step)


_STRIP = _step("strip_debug", lambda it: it.request.strip_debug, steps.strip_debug)

LLVM = (
    _STRIP,
    Pass("strip_debug", lambda _: True, Quirk.NO_DEBUG_INFO, step=steps.strip_debug),
    Pass("reveal_printf", _matches(rf"\ndeclare .* @{chipstar.HIDDEN_PRINTF}\(")),
    Pass("aliases", _matches(" alias "), before_chipstar=True),
    _step("aliases", lambda it: not it.target and " alias " in it.llvm.text, steps.fewest_aliases),
    Pass("constructors", _matches("@llvm.global_[cd]tors"), before_chipstar=True),
    Pass("variadics", _matches(r"\ndefine .*\.\.\.\)"), before_chipstar=True),
    # After all three, which hide calls or take addresses that are none.
    Pass("function_pointers", lambda _: True, before_chipstar=True),
    # These two follow every call.
    Pass("heap", _may_allocate, step=steps.add_heap, before_chipstar=True),
    Pass("abort_flag", _awaits_chipstar(chipstar.ABORT), before_chipstar=True),
    Pass("hide_printf", _awaits_chipstar("printf"), before_chipstar=True),
    Pass(
        "private_tables",
        _matches(r"\n@(?!llvm\.)[^\n(]*(?:\(4\))? (?:global|constant) "),
        before_chipstar=True,
    ),
    # Translation loses some of what the globals need, so they go first whatever the target.
    _step("globals", lambda _: True, steps.convert_before_translation),
    Pass("signed_truths", _matches(" sitofp ")),
    Pass("single_lanes", _matches("load <1 x ")),
    Pass("layout", _needs_layout, needs_target=False),
    _step("translate", lambda it: it.output in ("spv", "spvasm"), steps.translate),
)

SPIRV = (
    _STRIP,
    _step("interfaces", lambda it: it.is_translated, steps.complete_interfaces),
    Pass("chipstar_heap", _holds(chipstar.DEVICE_HEAP), step=steps.refuse_chipstars_heap),
    _step("lost_addresses", _may_have_lost_addresses, steps.warn_of_lost_addresses),
    Pass("host_access", _has_host_access, Quirk.NO_UNKNOWN_CAPABILITIES, before_linking=True),
    # Early, so that no other pass has to keep debug instructions right.
    Pass(
        "debug",
        lambda it: it.index.debug_sets,
        Quirk.NO_DEBUG_INFO,
        for_validator=True,
        before_linking=True,
    ),
    # These mend what translators write, so that later passes can trust the control flow.
    Pass("block_order", _has(op.BranchConditional, op.Switch), Quirk.VALIDATES, for_validator=True),
    Pass("variable_order", _has(op.CopyMemorySized), Quirk.VALIDATES, for_validator=True),
    Pass("merge_hints", _has(*groups.MERGE_HINTS), Quirk.VALIDATES, for_validator=True),
    Pass("phi_edges", _has(op.Phi), Quirk.VALIDATES, for_validator=True, after_back_end=True),
    Pass("repeated_decorations", _has(op.Decorate), Quirk.VALIDATES, for_validator=True),
    Pass("repeated_arrays", _repeats_an_array, Quirk.VALIDATES, for_validator=True),
    Pass("atomic_pointers", _has(op.AtomicCompareExchange), Quirk.VALIDATES, for_validator=True),
    Pass("entry_interfaces", _has(*groups.VARIABLES), Quirk.VALIDATES, for_validator=True),
    Pass("lost_signs", _in_hip(op.ConvertSToF), step=steps.warn_of_lost_signs),
    Pass("checked_products", _holds("spirv.llvm_umul_with_overflow_")),
    Pass("table_bytes", _has_empty_table, after_back_end=True),
    Pass(
        "hints",
        _has(op.Extension),
        Quirk.NO_UNKNOWN_CAPABILITIES,
        for_validator=True,
        before_linking=True,
    ),
    Pass("loop_entries", _has(op.BranchConditional, op.Switch), Quirk.NO_TANGLED_LOOPS),
    # Both leave only direct calls, which every later pass counts on.
    Pass("constructors", _has_initializers),
    Pass("function_pointers", lambda it: Capability.FUNCTION_POINTERS in it.index.capabilities),
    Pass("heap", _may_allocate),
    Pass("called_kernels", lambda it: it.index.calls_entry_point, Quirk.NO_CALLED_KERNELS),
    # The library's atomics are loops on generic pointers, and its ballot needs a newer version.
    Pass("chipstar_library", _calls_library, before_linking=True),
    Pass(
        "block_accesses",
        _has(op.SubgroupBlockReadINTEL, op.SubgroupBlockWriteINTEL),
        Quirk.NO_UNKNOWN_CAPABILITIES,
    ),
    Pass("version", _has_subgroups, Quirk.VALIDATES, for_validator=True),
    Pass("float_atomics", _has(*groups.FLOAT_ATOMICS), Quirk.NO_FLOAT_ATOMICS),
    Pass("narrow_conversions", _in_hip(op.ConvertFToU, op.ConvertFToS), Quirk.CLAMPS_CONVERSIONS),
    Pass(
        "scopes", _has(op.MemoryBarrier, op.ControlBarrier, *groups.ATOMICS), Quirk.NO_SYSTEM_SCOPE
    ),
    Pass("fences", _in_hip(op.MemoryBarrier, op.ControlBarrier)),
    Pass("overflow_flag", _may_overflow_unseen),
    # Before the globals, since code that no kernel reaches must not keep one in place.
    Pass("dead_code", lambda it: it.index.imports, for_whole_program=True),
    _step("globals", _needs_globals, lowering.convert),
    # Converting globals does this too, so it is left only for modules that have none.
    Pass(
        "pointer_constants",
        _has(op.SpecConstantOp),
        Quirk.NO_POINTER_CONSTANTS,
        after_back_end=True,
    ),
    # No driver has recursion. Its frames keep no debug information right, and hide no global.
    Pass("debug", lambda it: it.index.debug_sets and _recurses(it)),
    Pass("work_lists", _recurses),
    Pass("recursion", _recurses),
    # After the constant expressions, and before any pass that looks for loads of built-ins.
    Pass("built_in_reads", lambda it: it.index.built_ins, Quirk.NO_BUILT_IN_CASTS),
    # Each of these four also repairs the functions that those before it add.
    Pass("math_functions", _has(op.FDiv, op.ExtInst), Quirk.FAULTY_MATH),
    Pass("unfused_math", _needs_fusing, Quirk.UNFUSED_FMA),
    Pass("float_division", _in_hip(op.FDiv), Quirk.ESTIMATES_DIVISION),
    Pass("double_precision", _has_doubles, Quirk.ESTIMATES_DIVISION),
    Pass("exact_remainders", _takes_remainders, Quirk.ROUNDS_REMAINDERS),
    # After all that adds conversions.
    Pass("conversions", _converts_floats, Quirk.MERGES_CONVERSIONS),
    # After the globals, which move literals to constant space. Its loops use generic pointers.
    Pass("printf_stars", lambda it: it.index.calls_printf, Quirk.NO_PRINTF_STARS),
    Pass("printf_strings", lambda it: it.index.calls_printf, Quirk.PRINTS_ONLY_LITERALS),
    # After all that adds generic pointers or hides one in a constant.
    Pass("generic_pointers", _mixes_spaces, Quirk.GENERIC_IS_GLOBAL),
    # The rest have to know which space each pointer is in.
    Pass("private_atomics", _has(*groups.ATOMICS), Quirk.NO_PRIVATE_ATOMICS),
    Pass("narrow_atomics", _has(*groups.ATOMICS), Quirk.NO_NARROW_ATOMICS),
    Pass("pointer_differences", _has(op.PtrDiff), Quirk.UNSIGNED_DIFFERENCES),
    Pass("sized_copies", _has(op.CopyMemorySized), Quirk.MISJUDGES_COPIES),
    Pass("local_alignment", _has_local, Quirk.ROUNDS_LOCAL_ADDRESSES),
    Pass(
        "constant_reads",
        lambda it: _holds(tables.MANIFEST_PREFIX)(it) or _is_worth_tuning(it),
        Quirk.SLOW_GLOBAL_READS,
    ),
    Pass("plain_addresses", _may_hold_disguises, Quirk.SLOW_GLOBAL_READS),
    Pass("null_tests", _has(op.ConvertPtrToU, op.PtrEqual, op.PtrNotEqual), Quirk.LOADS_EAGERLY),
    Pass("guarded_loads", _branches_on_no_radeon, Quirk.LOADS_EAGERLY),
    Pass("sycl_subgroups", _is_sycl, Quirk.WIDE_WAVES),
    Pass("implied_warps", lambda it: _has_own_warps(it) and _in_hip(op.Load, op.Store)(it)),
    Pass("warps", lambda it: _has_own_warps(it) and _requires_warps(it)),
    # After the warps, since it works with the device's own subgroups.
    Pass("work_groups", _has(*groups.SCOPED_GROUPS), Quirk.GROUP_IS_SUBGROUP),
    # After all that adds barriers.
    Pass("barriers", lambda it: _has_own_warps(it) and it.index.has(op.ControlBarrier)),
    # After the work-groups, whose code must then count warps and not waves.
    Pass("wide_waves", _requires_warps, Quirk.WIDE_WAVES),
    # After both kinds of warps, which know their own sizes.
    Pass("last_subgroup", _reads(BuiltIn.SUBGROUP_SIZE), Quirk.FULL_LAST_SUBGROUP),
    # After the passes that follow a pointer by its steps.
    Pass("offsets", _is_worth_tuning, Quirk.LONG_OFFSETS),
    # After the warps, since it uses the wave as it really is.
    Pass("float_sums", _has_slow_sums, Quirk.NO_FLOAT_ATOMICS),
    # After all that adds sums.
    Pass("float_order", _in_hip(op.FAdd, op.FSub, op.FMul), Quirk.REORDERS_SUMS),
    # After all that adds loops or follows a pointer.
    Pass("loop_pointers", _has(op.BranchConditional, op.Switch), Quirk.LOSES_POINTERS),
    # After all that adds functions, barriers or reads of built-ins.
    Pass("inlining", _may_hide_barriers, Quirk.SHALLOW_INLINING),
    Pass("compact", _holds(tables.MANIFEST_PREFIX, chipstar.HOLDER)),
    # Last, since the passes above read them. To a driver they would be globals.
    _step("tables", lambda it: it.request.is_loading, steps.drop_tables),
)


def any_matters(repairs: Iterable[str], *, is_validated: bool, is_unit: bool = False) -> bool:
    """Whether the driver cannot do without one of these."""
    spared = {
        row.name
        for row in SPIRV
        if (row.for_validator and not is_validated) or (row.for_whole_program and is_unit)
    }
    return not spared.issuperset(repairs)
