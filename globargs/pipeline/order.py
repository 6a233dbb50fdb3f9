"""The passes, in the order in which they run, and why each stands where it does.

A pass is the file of that name in llvm/passes or spirv/passes. It is imported only if its test
holds, and the test looks at nothing but the text or the index.
"""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from globargs.model import chipstar, tables
from globargs.model.quirks import Quirk
from globargs.model.target import Target
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.enums import Capability, Mode, Space

if TYPE_CHECKING:
    from globargs.spirv.binary.index import Index

_ARGUMENTS = tables.ARGUMENTS_PREFIX.encode()
_MANIFEST = tables.MANIFEST_PREFIX.encode()
_CHIPSTAR = (chipstar.HOLDER.encode(), chipstar.NO_INDIRECT_ACCESS.encode())
_OPENCL_LANGUAGES = (3, 4, 6)

Test = Callable[["Index", Target], object]


class Pass(NamedTuple):
    name: str
    applies: Test


def _on_mesa(*opcodes: int) -> Test:
    return lambda index, target: target.is_mesa and index.has(*opcodes)


def _in_hip(*opcodes: int) -> Test:
    """For what HIP promises and OpenCL does not. chipStar's library makes a module OpenCL C."""

    def applies(index: "Index", target: Target) -> bool:
        if not (target.is_mesa and index.has(*opcodes)):
            return False
        languages = {index.words[at + 1] for at in index.find(op.Source)}
        return languages.isdisjoint(_OPENCL_LANGUAGES) or any(m in index.data for m in _CHIPSTAR)

    return applies


def _has_variables(index: "Index", _: Target) -> bool:
    spaces = {index.words[at + 3] for at in index.declarations(*groups.VARIABLES)}
    holds_addresses = index.has(op.SpecConstantOp, op.SpecConstantComposite) or index.imports
    return bool(spaces - {Space.INPUT, Space.LOCAL, Space.CONSTANT} or holds_addresses)


def _has_subgroups(index: "Index") -> bool:
    kinds = range(Capability.GROUP_NON_UNIFORM, Capability.GROUP_NON_UNIFORM_QUAD + 1)
    return not index.capabilities.isdisjoint(kinds)


def _mixes_spaces(index: "Index", target: Target) -> bool:
    spaces = {index.words[at + 2] for at in index.find(*groups.POINTER_TYPES)}
    asks = index.has(op.GenericCastToPtrExplicit, op.GenericPtrMemSemantics)
    return (
        target.is_mesa
        and Space.GENERIC in spaces
        and bool(asks or spaces & {Space.LOCAL, Space.FUNCTION})
    )


def _has_initializers(index: "Index") -> bool:
    modes = {index.words[at + 2] for at in index.find(op.ExecutionMode)}
    return not modes.isdisjoint((Mode.INITIALIZER, Mode.FINALIZER))


def _has_local(index: "Index") -> bool:
    return any(index.words[at + 2] == Space.LOCAL for at in index.find(op.TypePointer))


def _repeats_an_array(index: "Index") -> bool:
    shapes = [index.tail(at, 2).tobytes() for at in index.find(op.TypeArray)]
    return len(set(shapes)) < len(shapes)


def _compares_pointers(index: "Index") -> bool:
    return index.has(op.ConvertPtrToU, op.PtrEqual, op.PtrNotEqual)


GLOBALS = Pass("globals", _has_variables)
"""The planner's work, which the flow does itself."""

SPIRV = (
    # First, so that no other pass has to keep debug instructions right.
    Pass("debug", lambda index, target: target.is_mesa and index.debug_sets),
    # These mend what translators write, so that later passes can trust the control flow.
    Pass("block_order", _on_mesa(op.BranchConditional, op.Switch)),
    Pass("variable_order", _on_mesa(op.CopyMemorySized)),
    Pass("merge_hints", _on_mesa(*groups.MERGE_HINTS)),
    Pass("phi_edges", _on_mesa(op.Phi)),
    Pass("repeated_decorations", _on_mesa(op.Decorate)),
    Pass("repeated_arrays", lambda index, target: target.is_mesa and _repeats_an_array(index)),
    Pass("table_bytes", lambda index, _: index.has(op.ConstantNull) and _ARGUMENTS in index.data),
    Pass("hints", _on_mesa(op.Extension)),
    # Both leave only direct calls, which every later pass counts on.
    Pass("constructors", lambda index, _: _has_initializers(index)),
    Pass("function_pointers", lambda index, _: Capability.FUNCTION_POINTERS in index.capabilities),
    Pass("called_kernels", lambda index, target: target.is_mesa and index.calls_entry_point),
    # The library's atomics are loops on generic pointers, and its ballot needs a newer version.
    Pass(
        "chipstar_library",
        lambda index, _: any(chipstar.LIBRARY_PREFIX in n for n in index.imports.values()),
    ),
    Pass("version", lambda index, target: target.is_mesa and _has_subgroups(index)),
    Pass(
        "float_atomics",
        lambda i, target: Quirk.NO_FLOAT_ATOMICS in target.quirks and i.has(*groups.FLOAT_ATOMICS),
    ),
    Pass("narrow_conversions", _in_hip(op.ConvertFToU, op.ConvertFToS)),
    Pass("scopes", _on_mesa(op.MemoryBarrier, op.ControlBarrier, *groups.ATOMICS)),
    # Before the globals, since code that no kernel reaches must not keep one in place.
    Pass("dead_code", lambda index, _: index.imports),
    GLOBALS,
    # Converting globals does this too, so it is left only for modules that have none.
    Pass("pointer_constants", _on_mesa(op.SpecConstantOp)),
    # After the globals, which move literals to constant space. Its loops use generic pointers.
    Pass("printf_strings", lambda index, target: target.is_mesa and index.calls_printf),
    # After all that adds generic pointers or hides one in a constant.
    Pass("generic_pointers", _mixes_spaces),
    # The rest have to know which space each pointer is in.
    Pass("sized_copies", _on_mesa(op.CopyMemorySized)),
    Pass(
        "local_alignment",
        lambda index, target: Quirk.ROUNDS_LOCAL_ADDRESSES in target.quirks and _has_local(index),
    ),
    Pass(
        "constant_reads",
        lambda index, target: Quirk.SLOW_GLOBAL_READS in target.quirks and _MANIFEST in index.data,
    ),
    Pass(
        "null_tests",
        lambda index, target: Quirk.LOADS_EAGERLY in target.quirks and _compares_pointers(index),
    ),
    Pass("warps", lambda index, target: target.subgroup_sizes and index.has(op.ExecutionMode)),
    # After all that adds sums.
    Pass("float_order", _in_hip(op.FAdd, op.FSub)),
    Pass("compact", lambda index, _: _MANIFEST in index.data and _CHIPSTAR[0] in index.data),
)

VALIDATION = frozenset(
    {
        "debug",
        "block_order",
        "variable_order",
        "merge_hints",
        "phi_edges",
        "repeated_decorations",
        "repeated_arrays",
        "hints",
        "version",
    }
)
"""These matter only to the validator, which rusticl spares what its own front end writes."""
WHOLE_PROGRAM = frozenset({"dead_code"})
"""A unit that is yet to be linked seems to need these, and does not."""
BEFORE_LINKING = ("debug", "hints", "chipstar_library")
"""The linker would choke on what these remove, or would bring in chipStar's own library."""

LLVM: tuple[tuple[str, Callable[[str], object]], ...] = (
    # These come before the globals, and under `wrap` before chipStar's passes.
    ("aliases", lambda text: " alias " in text),
    ("constructors", lambda text: "@llvm.global_ctors" in text or "@llvm.global_dtors" in text),
    ("variadics", re.compile(r"\ndefine .*\.\.\.\)").search),
    # After all three, which hide calls or take addresses that are none.
    ("function_pointers", lambda text: True),
    ("private_tables", re.compile(r"\n@(?!llvm\.)[^\n(]*(?:\(4\))? (?:global|constant) ").search),
)
