"""Making a module fit a device, for the Python shim and the loader layer alike."""

from collections.abc import Mapping
from typing import NamedTuple

from globargs.chipstar import protocol
from globargs.model import reasons, tables
from globargs.model.facts import Facts, Global, Parameter, Plan, Reason
from globargs.model.manifest import Manifest
from globargs.model.module import Module
from globargs.pipeline import api, formats, lowering, report
from globargs.plan import callgraph, planner, policy
from globargs.plan.planner import Options, Outcome
from globargs.support import names
from globargs.support.errors import Error

# PoCL places program-scope globals no more strictly than this.
_LARGEST_DRIVER_ALIGNMENT = 128


class Capabilities(NamedTuple):
    """What a device can load."""

    max_global_size: int
    """0 if it has no program-scope globals."""
    max_arg_bytes: int
    pointer_size: int
    accepts_debug_info: bool


class Loadable(NamedTuple):
    module: Module
    """SPIR-V without our tables, safe to give to the driver."""
    manifest: Manifest
    arguments: Mapping[str, tuple[str, ...]]
    """By kernel, the blocks of the manifest to bind after the user's arguments."""
    parameters: Mapping[str, tuple[Parameter, ...]]
    """By kernel, the user's own parameters."""
    kept: Mapping[str, Global]
    """The globals that stay program-scope."""


def prepare(
    data: bytes, device: Capabilities, *, lower: bool = True, abi: lowering.Abi | None = None
) -> Loadable:
    """Lowers what the device needs lowered, and refuses a module that would crash its driver."""
    module = _open(data)
    if not device.accepts_debug_info:
        module = module.without_debug_info()
    facts = module.scan(trace_addresses=False)
    _check_device(facts, device)
    options = Options(convert_all=True, max_arg_bytes=device.max_arg_bytes)
    if abi != "native" and protocol.recognises(facts):
        from globargs.chipstar import lowering as dialect

        # Its helper kernels give way to a manifest even when it is otherwise taken as it is.
        module, outcome = dialect.lower(module, facts, options, with_helpers=False)
        present = {name: outcome.facts.globals[name] for name in outcome.kept}
        if not lower and not device.max_global_size:
            _refuse_globals(program_scope(facts), outcome)
    elif lower and _needs_lowering(facts, device):
        module, outcome = lowering.lower_native(module, facts, options)
        present = {name: facts.globals[name] for name in outcome.kept}
    else:
        outcome = planner.describe(facts)
        present = program_scope(facts)
    if not device.max_global_size:
        _refuse_globals(present, outcome)

    written = outcome.plan.tables if outcome.plan else {}
    if doomed := {*facts.tables, *written}:
        module = module.rewrite(Plan.for_tables(dict.fromkeys(sorted(doomed))))
    before = tables.decode_arguments(facts.tables)
    parameters = {
        entry: function.parameters[: len(function.parameters) - len(before.get(entry, ()))]
        for function in outcome.facts.functions.values()
        for entry in function.entry_names
    }
    kept = {name: variable for name, variable in present.items() if name not in outcome.removed}
    return Loadable(module, outcome.manifest, outcome.arguments, parameters, kept)


def _open(data: bytes) -> Module:
    source = formats.detect(data)
    if source in formats.LLVM:
        data = api.lower(data, convert_all=True, output_format="spv").module
    elif source == "bundle":
        entries = list(formats.spirv_entries(data).values())
        if len(entries) != 1:
            raise Error(
                f"is a bundle of {len(entries)} SPIR-V modules, and a program needs just one",
                "take one out with clang-offload-bundler",
            )
        (data,) = entries
    return formats.read(data, "spvasm" if source == "spvasm" else "spv")


def program_scope(facts: Facts) -> dict[str, Global]:
    """The variables that a device without program-scope globals cannot load."""
    return {n: g for n, g in sorted(facts.globals.items()) if not policy.is_plain_constant(g)}


def _check_device(facts: Facts, device: Capabilities) -> None:
    if facts.pointer_size != device.pointer_size:
        raise Error(
            f"has {8 * facts.pointer_size}-bit pointers, and the device has "
            f"{8 * device.pointer_size}-bit ones",
            f"compile it for spirv{8 * device.pointer_size}",
        )
    if facts.indirect_caller is not None:
        # PoCL builds such a module, and skips the call without a word.
        raise Error(
            f"{names.show(facts.indirect_caller)} calls through a function pointer, "
            "which rusticl and PoCL cannot do",
            reasons.CALL_DIRECTLY,
        )
    if function := callgraph.find_recursion(facts.functions):
        raise Error(
            f"{names.show(function)} is recursive, which OpenCL forbids and drivers crash on",
            "rewrite it as a loop",
        )


def _needs_lowering(facts: Facts, device: Capabilities) -> bool:
    return not device.max_global_size or any(
        is_risky(variable)
        or variable.printed
        or variable.imported
        or (variable.declared_constant and variable.host_visible)
        or variable.size > device.max_global_size
        for variable in program_scope(facts).values()
    )


def is_risky(variable: Global) -> bool:
    """Whether a driver that has globals may still get it wrong without a word, as PoCL does."""
    is_unaligned = variable.is_align_inferred and variable.align > 1
    return bool(variable.references) or is_unaligned or variable.align > _LARGEST_DRIVER_ALIGNMENT


def _refuse_globals(present: Mapping[str, Global], outcome: Outcome) -> None:
    if not present:
        return
    # Name the user's own variables, and the ones that no lowering can help, first.
    name = min(present, key=lambda n: (n not in outcome.kept, n in outcome.removed, n))
    unlowered = Reason(
        "it has not been lowered", "run `globargs lower --all`, or leave out lower=False"
    )
    reason = outcome.kept.get(name, unlowered)
    stays = report.stays(name, reason, [other for other in present if other != name])
    raise Error(f"this device has no program-scope globals, and {stays}", reason.remedy)
