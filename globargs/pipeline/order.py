"""Every rewrite of a module, in the order in which they run, and why each stands where it does.

A pass is the file of that name in llvm/passes or spirv/passes. It is imported only if its test
holds.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from globargs.model import chipstar, tables
from globargs.model.quirks import Quirk
from globargs.pipeline import lowering, signs, steps
from globargs.pipeline.request import Product
from globargs.pipeline.signs import Test, has, holds, matches
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.enums import BuiltIn, Capability

_MOST_TUNED = 2 << 20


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


def _is_worth_tuning(it: Product) -> bool:
    """A module that needs nothing keeps its bytes, and a very large one is not kept waiting."""
    made = [repair.name for repair in it.repairs]
    return len(it.index.data) <= _MOST_TUNED and any_matters(made, is_validated=False, is_unit=True)


def _step(name: str, applies: Test, step: Callable[[Product], None]) -> Pass:
    return Pass(name, applies, needs_target=False, step=step)


_STRIP = _step("strip_debug", lambda it: it.request.strip_debug, steps.strip_debug)

LLVM = (
    _STRIP,
    Pass("strip_debug", lambda _: True, Quirk.NO_DEBUG_INFO, step=steps.strip_debug),
    Pass("reveal_printf", matches(rf"\ndeclare .* @{chipstar.HIDDEN_PRINTF}\(")),
    Pass("aliases", matches(" alias "), before_chipstar=True),
    _step("aliases", lambda it: not it.target and " alias " in it.llvm.text, steps.fewest_aliases),
    Pass("constructors", matches("@llvm.global_[cd]tors"), before_chipstar=True),
    Pass("variadics", matches(r"\ndefine .*\.\.\.\)"), before_chipstar=True),
    # After all three, which hide calls or take addresses that are none.
    Pass("function_pointers", lambda _: True, before_chipstar=True),
    # These two follow every call.
    Pass("heap", signs.may_allocate, step=steps.add_heap, before_chipstar=True),
    Pass("abort_flag", signs.awaits_chipstar(chipstar.ABORT), before_chipstar=True),
    Pass("hide_printf", signs.awaits_chipstar("printf"), before_chipstar=True),
    Pass(
        "private_tables",
        matches(r"\n@(?!llvm\.)[^\n(]*(?:\(4\))? (?:global|constant) "),
        before_chipstar=True,
    ),
    # Translation loses some of what the globals need, so they go first whatever the target.
    _step("globals", lambda _: True, steps.convert_before_translation),
    Pass("signed_truths", matches(" sitofp ")),
    Pass("single_lanes", matches("load <1 x ")),
    Pass("layout", signs.needs_layout, needs_target=False),
    _step("translate", lambda it: it.output in ("spv", "spvasm"), steps.translate),
)

SPIRV = (
    _STRIP,
    _step("interfaces", lambda it: it.is_translated, steps.complete_interfaces),
    Pass("chipstar_heap", holds(chipstar.DEVICE_HEAP), step=steps.refuse_chipstars_heap),
    _step("lost_addresses", signs.may_have_lost_addresses, steps.warn_of_lost_addresses),
    Pass("host_access", signs.has_host_access, Quirk.NO_UNKNOWN_CAPABILITIES, before_linking=True),
    # Early, so that no other pass has to keep debug instructions right.
    Pass(
        "debug",
        lambda it: it.index.debug_sets,
        Quirk.NO_DEBUG_INFO,
        for_validator=True,
        before_linking=True,
    ),
    # These mend what translators write, so that later passes can trust the control flow.
    Pass("merge_hints", has(*groups.MERGE_HINTS), Quirk.VALIDATES, for_validator=True),
    Pass("block_order", has(op.BranchConditional, op.Switch), Quirk.VALIDATES, for_validator=True),
    Pass("variable_order", has(op.CopyMemorySized), Quirk.VALIDATES, for_validator=True),
    Pass("phi_edges", has(op.Phi), Quirk.VALIDATES, for_validator=True, after_back_end=True),
    Pass("repeated_decorations", has(op.Decorate), Quirk.VALIDATES, for_validator=True),
    Pass("repeated_arrays", signs.repeats_an_array, Quirk.VALIDATES, for_validator=True),
    Pass("atomic_pointers", has(op.AtomicCompareExchange), Quirk.VALIDATES, for_validator=True),
    Pass("entry_interfaces", has(*groups.VARIABLES), Quirk.VALIDATES, for_validator=True),
    Pass("lost_signs", signs.in_hip_or_sycl(op.ConvertSToF), step=steps.warn_of_lost_signs),
    Pass("checked_products", holds("spirv.llvm_umul_with_overflow_")),
    Pass("table_bytes", signs.has_empty_table, after_back_end=True),
    Pass(
        "hints",
        has(op.Extension),
        Quirk.NO_UNKNOWN_CAPABILITIES,
        for_validator=True,
        before_linking=True,
    ),
    Pass("loop_entries", has(op.BranchConditional, op.Switch), Quirk.NO_TANGLED_LOOPS),
    # Both leave only direct calls, which every later pass counts on.
    Pass("constructors", signs.has_initializers),
    Pass("function_pointers", lambda it: Capability.FUNCTION_POINTERS in it.index.capabilities),
    Pass("heap", signs.may_allocate),
    Pass("called_kernels", lambda it: it.index.calls_entry_point, Quirk.NO_CALLED_KERNELS),
    # The library's atomics are loops on generic pointers, and its ballot needs a newer version.
    Pass("chipstar_library", signs.calls_library, before_linking=True),
    Pass(
        "block_accesses",
        has(op.SubgroupBlockReadINTEL, op.SubgroupBlockWriteINTEL),
        Quirk.NO_UNKNOWN_CAPABILITIES,
    ),
    Pass("version", signs.has_subgroups, Quirk.VALIDATES, for_validator=True),
    Pass("float_atomics", has(*groups.FLOAT_ATOMICS), Quirk.NO_FLOAT_ATOMICS),
    # Before the next, which takes only the conversions that state no rounding.
    Pass("nearest_integers", signs.states_roundings, Quirk.MISROUNDS_DOUBLES),
    Pass(
        "narrow_conversions",
        signs.in_hip_or_sycl(op.ConvertFToU, op.ConvertFToS),
        Quirk.CLAMPS_CONVERSIONS,
    ),
    Pass(
        "scopes", has(op.MemoryBarrier, op.ControlBarrier, *groups.ATOMICS), Quirk.NO_SYSTEM_SCOPE
    ),
    Pass("fences", signs.in_hip_or_sycl(op.MemoryBarrier, op.ControlBarrier)),
    Pass("overflow_flag", signs.may_overflow_unseen),
    # Before the globals, since code that no kernel reaches must not keep one in place.
    Pass("dead_code", lambda it: it.index.imports, for_whole_program=True),
    _step("globals", signs.needs_globals, lowering.convert),
    # Converting globals does this too, so it is left only for modules that have none.
    Pass(
        "pointer_constants",
        has(op.SpecConstantOp),
        Quirk.NO_POINTER_CONSTANTS,
        after_back_end=True,
    ),
    # No driver has recursion. Its frames keep no debug information right, and hide no global.
    Pass("debug", lambda it: it.index.debug_sets and signs.recurses(it)),
    Pass("work_lists", signs.recurses),
    Pass("recursion", signs.recurses),
    # After the constant expressions, and before any pass that looks for loads of built-ins.
    Pass("built_in_reads", lambda it: it.index.built_ins, Quirk.NO_BUILT_IN_CASTS),
    # Each of these five also repairs the functions that those before it add.
    Pass("math_functions", has(op.FDiv, op.ExtInst), Quirk.FAULTY_MATH),
    Pass("unfused_math", signs.needs_fusing, Quirk.UNFUSED_FMA),
    Pass("whole_doubles", signs.rounds_doubles, Quirk.MISROUNDS_DOUBLES),
    Pass("float_division", signs.in_hip_or_sycl(op.FDiv), Quirk.ESTIMATES_DIVISION),
    Pass("double_precision", signs.has_doubles, Quirk.ESTIMATES_DIVISION),
    Pass("exact_remainders", signs.takes_remainders, Quirk.ROUNDS_REMAINDERS),
    # After all that adds conversions.
    Pass("conversions", signs.converts_floats, Quirk.MERGES_CONVERSIONS),
    # After the globals, which move literals to constant space. Its loops use generic pointers.
    Pass("printf_stars", lambda it: it.index.calls_printf, Quirk.NO_PRINTF_STARS),
    Pass("printf_strings", lambda it: it.index.calls_printf, Quirk.PRINTS_ONLY_LITERALS),
    # After all that adds generic pointers or hides one in a constant.
    Pass("generic_pointers", signs.mixes_spaces, Quirk.GENERIC_IS_GLOBAL),
    # The rest have to know which space each pointer is in.
    Pass("private_atomics", has(*groups.ATOMICS), Quirk.NO_PRIVATE_ATOMICS),
    Pass("narrow_atomics", has(*groups.ATOMICS), Quirk.NO_NARROW_ATOMICS),
    Pass("pointer_differences", has(op.PtrDiff), Quirk.UNSIGNED_DIFFERENCES),
    Pass("sized_copies", has(op.CopyMemorySized), Quirk.MISJUDGES_COPIES),
    Pass("local_alignment", signs.has_local, Quirk.ROUNDS_LOCAL_ADDRESSES),
    Pass(
        "constant_reads",
        lambda it: holds(tables.MANIFEST_PREFIX)(it) or _is_worth_tuning(it),
        Quirk.SLOW_GLOBAL_READS,
    ),
    Pass("plain_addresses", signs.may_hold_disguises, Quirk.SLOW_GLOBAL_READS),
    Pass("null_tests", has(op.ConvertPtrToU, op.PtrEqual, op.PtrNotEqual), Quirk.LOADS_EAGERLY),
    Pass("guarded_loads", signs.branches_on_no_radeon, Quirk.LOADS_EAGERLY),
    Pass("sycl_subgroups", signs.is_sycl, Quirk.WIDE_WAVES),
    Pass(
        "implied_warps",
        lambda it: signs.has_own_warps(it) and signs.in_hip_or_sycl(op.Load, op.Store)(it),
    ),
    Pass("warps", lambda it: signs.has_own_warps(it) and signs.requires_warps(it)),
    # After the warps, since it works with the device's own subgroups.
    Pass("work_groups", has(*groups.SCOPED_GROUPS), Quirk.GROUP_IS_SUBGROUP),
    # After all that adds barriers.
    Pass("barriers", lambda it: signs.has_own_warps(it) and it.index.has(op.ControlBarrier)),
    # After the work-groups, whose code must then count warps and not waves.
    Pass("wide_waves", signs.requires_warps, Quirk.WIDE_WAVES),
    # After both kinds of warps, which know their own sizes.
    Pass("last_subgroup", signs.reads(BuiltIn.SUBGROUP_SIZE), Quirk.FULL_LAST_SUBGROUP),
    # After the passes that follow a pointer by its steps.
    Pass("offsets", _is_worth_tuning, Quirk.LONG_OFFSETS),
    # After the warps, since it uses the wave as it really is.
    Pass("float_sums", signs.has_slow_sums, Quirk.NO_FLOAT_ATOMICS),
    # After all that adds sums.
    Pass("float_order", signs.in_hip_or_sycl(op.FAdd, op.FSub, op.FMul), Quirk.REORDERS_SUMS),
    # After all that adds loops or follows a pointer.
    Pass("loop_pointers", has(op.BranchConditional, op.Switch), Quirk.LOSES_POINTERS),
    # After all that may see through a cast.
    Pass("null_accesses", signs.has_literal_pointers, Quirk.NO_NULL_ACCESSES),
    # After all that adds functions, barriers or reads of built-ins.
    Pass("inlining", signs.may_hide_barriers, Quirk.SHALLOW_INLINING),
    Pass("compact", holds(tables.MANIFEST_PREFIX, chipstar.HOLDER)),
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
