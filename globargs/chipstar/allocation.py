"""Deciding which variables chipStar's runtime allocates by name, and which share the pack."""

from collections.abc import Mapping

from globargs.chipstar.helpers import Layout
from globargs.chipstar.recover import Recovered
from globargs.chipstar.undo import Plain
from globargs.model import chipstar, managed, reasons
from globargs.model.facts import Global
from globargs.plan import planner, policy
from globargs.plan.planner import Options, Outcome
from globargs.support import names
from globargs.support.errors import Error

# The runtime ignores the alignment that it is asked for. OpenCL gives it this much.
_GIVEN_ALIGNMENT = 128
_FUNCTION_LOCAL = ("_ZZ", "_ZGV", "_ZGR")


def allocate(plain: Plain, recovered: Recovered, options: Options) -> tuple[Outcome, Layout]:
    holders = {name: holder for holder, name in recovered.holders.items() if name in plain.staying}
    outside = {*holders.values(), chipstar.DEVICE_HEAP}
    variables = {name: v for name, v in plain.facts.globals.items() if name not in outside}
    by_name = {name for name, v in variables.items() if name in holders or _host_can_name(v)}
    in_spare = {name for name, v in variables.items() if _needs_spare(v, name in by_name)}
    variables |= {name: variables[name]._replace(movable=False) for name in by_name | in_spare}
    options = options._replace(
        keep=options.keep - holders.keys(),
        must_pack=frozenset(variables.keys() - by_name | in_spare | _relocated(variables)),
        must_convert=frozenset(policy.linked(variables, by_name)),
    )
    outcome = planner.make(plain.facts._replace(globals=variables), options)
    for name in sorted(by_name & outcome.kept.keys()):
        reason = outcome.kept[name]
        raise Error(
            f"the host could not reach {names.show(name)}, which cannot be converted because "
            + reasons.explain(reason),
            reason.remedy,
        )

    # What an earlier lowering converted is in the manifest only, and keeps its treatment.
    manifest = outcome.manifest
    direct = {name for name, slot in manifest.slots.items() if slot.argument == name}
    indirect = {name for name, slot in manifest.slots.items() if slot.indirect}
    announced = direct | holders.keys() | indirect & (by_name | recovered.announced)
    earlier = indirect - variables.keys()
    in_spare |= {name for name in earlier if name not in announced or not _is_chipstars(name)}
    layout = Layout(
        manifest,
        manifest.pack.name if manifest.pack else options.pack_name,
        announced,
        in_spare & indirect,
        holders,
        {name: variables[name] for name in outcome.kept if _is_resettable(variables[name])},
    )
    return _with_holders(outcome, plain, layout), layout


def _with_holders(outcome: Outcome, plain: Plain, layout: Layout) -> Outcome:
    """Reports a variable whose holder stays as kept, although it has storage."""
    described = dict(outcome.facts.globals)
    for name in layout.holders.keys() - outcome.manifest.globals.keys():
        described[name] = plain.facts.globals[layout.holders[name]]._replace(name=name)
    notes = tuple(
        f"{names.show(name)} asks for {variable.align}-byte alignment, "
        f"and chipStar's runtime gives it only {_GIVEN_ALIGNMENT}"
        for name, variable in sorted(outcome.manifest.globals.items())
        if name in layout.announced and variable.align > _GIVEN_ALIGNMENT
    )
    return outcome._replace(
        facts=outcome.facts._replace(globals=described),
        kept=dict(sorted({**outcome.kept, **plain.staying}.items())),
        notes=notes,
    )


def _relocated(variables: Mapping[str, Global]) -> set[str]:
    """Both ends of each relocation, which the reset kernel must be able to reach."""
    sources = [v for v in variables.values() if v.references and not policy.is_bookkeeping(v.name)]
    return {name for source in sources for name in (source.name, *source.references)}


def _host_can_name(variable: Global) -> bool:
    is_internal = variable.name.startswith(_FUNCTION_LOCAL) or policy.is_bookkeeping(variable.name)
    # The host registers only the pointer of a managed variable.
    is_internal |= variable.name.endswith(managed.SUFFIX)
    return variable.host_visible and not (is_internal or variable.imported)


def _needs_spare(variable: Global, is_allocated_by_name: bool) -> bool:
    if not is_allocated_by_name:
        return variable.align > _GIVEN_ALIGNMENT
    # Of the modules that announce a name which the host does not register, the runtime gives
    # storage to the first alone. Device code cannot tell which names the host registers.
    is_template = "<" in names.demangle(variable.name)
    return (variable.mergeable or is_template) and not _is_chipstars(variable.name)


def _is_chipstars(name: str) -> bool:
    return name.startswith(chipstar.HEADER_PREFIX)


def _is_resettable(variable: Global) -> bool:
    is_fixed = variable.read_only or variable.constant_space
    return not (is_fixed or variable.obstacle or variable.imported)
