"""Lowering for chipStar's runtime.

The holders and helper kernels are first undone, which leaves ordinary globals for the planner.
Helper kernels of our own are then written from the manifest.
"""

import hashlib
from collections.abc import Mapping, Set
from typing import NamedTuple

from globargs import manifest, names, plan, policy, tables
from globargs.chipstar import protocol, recover, syntax
from globargs.chipstar.helpers import Helpers, Layout
from globargs.chipstar.recover import Recovered
from globargs.errors import Error
from globargs.formats import Module
from globargs.manifest import Manifest
from globargs.model import Facts, Global, Image, Plan, Reason, Relocation
from globargs.plan import Options, Outcome

# The runtime ignores the alignment that it is asked for. OpenCL gives it this much.
_GIVEN_ALIGNMENT = 128
_HEAP_IN_USE = Reason("it is the heap of device malloc", "allocate that memory on the host")
_FUNCTION_LOCAL = ("_ZZ", "_ZGV", "_ZGR")


class Source(NamedTuple):
    """What `wrap` saw before chipStar's passes ran."""

    hidden: Mapping[str, Global]
    """The host-visible variables that it hid from them."""
    identity: bytes


class _Plain(NamedTuple):
    """A module with the dialect undone."""

    module: Module
    facts: Facts
    leftovers: frozenset[str]
    """Holders and constants that only the helper kernels used. They are not in `facts`."""


def lower(
    module: Module,
    facts: Facts,
    options: Options,
    *,
    with_helpers: bool = True,
    source: Source | None = None,
) -> tuple[Module, Outcome]:
    """Without helpers the result is for our own runtime, which reads the manifest."""
    earlier = manifest.decode(facts.tables)
    if protocol.recognises(facts):
        recovered = recover.recover(syntax.of(module), facts, earlier)
    else:
        # There are no holders through which the host could reach a global that stayed.
        recovered = Recovered({}, {}, frozenset(), frozenset())
        options = options._replace(convert_all=True)
    _check(facts, earlier, recovered)
    wanted = {name for name in recovered.announced if names.demangle(name) in options.keep}
    options = options._replace(keep=options.keep | wanted)

    plain = _undo(module, facts, recovered, frozenset(), options, earlier, source)
    staying = _holders_that_stay(plain.facts, recovered, options, earlier)
    if staying:
        plain = _undo(module, facts, recovered, staying.keys(), options, earlier, source)
    identity = source.identity if source else module.to_bytes()
    pack_name = f"{options.pack_name}_{hashlib.sha256(identity).hexdigest()[:16]}"
    outcome, layout = _plan(plain.facts, recovered, staying, options._replace(pack_name=pack_name))

    if (
        outcome.plan is None
        and with_helpers
        and (earlier or not (plain.leftovers or recovered.helpers))
    ):
        return module, outcome
    steps = outcome.plan or Plan.for_tables({})
    written = dict(steps.tables)
    written |= {
        tables.ARGUMENTS_PREFIX + k: None
        for k in tables.decode_arguments(facts.tables)
        if protocol.is_helper(k)
    }
    lowered = plain.module
    if with_helpers:
        helpers = Helpers(layout)
        lowered = lowered.with_kernels(helpers.kernels) if helpers.kernels else lowered
        for kernel, arguments in helpers.arguments.items():
            written |= tables.encode_arguments(kernel, arguments) if arguments else {}
    if outcome.manifest.stable_addresses and any(facts.tables.get(tables.NO_INDIRECT_ACCESS, b"")):
        written[tables.NO_INDIRECT_ACCESS] = 0
    steps = steps._replace(removed=steps.removed | plain.leftovers, tables=written)
    return lowered.rewrite(steps), outcome._replace(plan=steps)


def _check(facts: Facts, earlier: Manifest | None, recovered: Recovered) -> None:
    if facts.pointer_size != 8:
        raise Error("has 32-bit pointers, and chipStar needs 64", "compile it for spirv64")
    if earlier and not recovered.helpers:
        raise Error(
            "was already lowered for another runtime than chipStar's",
            "give --abi chipstar the original module",
        )


def _undo(
    module: Module,
    facts: Facts,
    recovered: Recovered,
    staying: Set[str],
    options: Options,
    earlier: Manifest | None,
    source: Source | None,
) -> _Plain:
    holders = {h: name for h, name in recovered.holders.items() if name not in staying}
    for_helpers = {name for helper in recovered.helpers for name in facts.functions[helper].uses}
    if recovered.helpers:
        module = syntax.of(module).restored(holders, recovered.helpers)
        facts = module.scan(trace_addresses=not options.convert_all)

    variables = {**facts.globals, **recovered.variables}
    for name, before in source.hidden.items() if source else ():
        variables[name] = variables[name]._replace(
            size=before.size, host_visible=True, mergeable=before.mergeable
        )
    used = set[str]().union(*(function.uses for function in facts.functions.values()))
    leftovers = {name for name in for_helpers - used if variables[name].constant_space}
    leftovers |= holders.keys()
    leftovers -= used.union(
        *(v.references for n, v in variables.items() if not policy.is_bookkeeping(n))
    )
    for holder in holders.keys() - leftovers:
        # Something other than a load uses it, so it lives on as a global that holds an address.
        address = Image((), (Relocation(0, holders[holder], 0),))
        variables[holder] = Global(holder, 8, 8, address, frozenset([holders[holder]]))
    if protocol.DEVICE_HEAP not in used and protocol.DEVICE_HEAP in variables:
        leftovers.add(protocol.DEVICE_HEAP)
    if earlier:
        variables = {
            n: v
            for n, v in variables.items()
            if n not in recovered.announced or n == protocol.DEVICE_HEAP
        }
    variables = {
        name: variable._replace(references=variable.references - leftovers)
        for name, variable in variables.items()
        if name not in leftovers
    }
    ours = {
        n: t
        for n, t in facts.tables.items()
        if not protocol.is_helper(n.removeprefix(tables.ARGUMENTS_PREFIX))
    }
    return _Plain(module, facts._replace(globals=variables, tables=ours), frozenset(leftovers))


def _holders_that_stay(
    facts: Facts, recovered: Recovered, options: Options, earlier: Manifest | None
) -> dict[str, Reason]:
    """By variable. These get storage like the rest, but code still finds it through the holder."""
    variables = {**(earlier.globals if earlier else {}), **facts.globals}
    choice = policy.choose(
        facts._replace(globals=variables), convert_all=options.convert_all, keep=options.keep
    )
    staying = {
        name: choice.kept[name] for name in recovered.holders.values() if name in choice.kept
    }
    for holder, name in recovered.holders.items():
        if holder in choice.kept:
            staying[name] = choice.kept[holder]._replace(
                cause="it is address-taken: code uses its holder directly", symbols=()
            )
    if protocol.DEVICE_HEAP in facts.globals and protocol.DEVICE_HEAP in recovered.holders.values():
        staying[protocol.DEVICE_HEAP] = _HEAP_IN_USE
    return staying


def _plan(
    facts: Facts,
    recovered: Recovered,
    staying: Mapping[str, Reason],
    options: Options,
) -> tuple[Outcome, Layout]:
    holders = {name: holder for holder, name in recovered.holders.items() if name in staying}
    outside = {*holders.values(), protocol.DEVICE_HEAP}
    variables = {n: v for n, v in facts.globals.items() if n not in outside}
    announced = {n for n, v in variables.items() if _is_registered(v, holders)}
    spare = {n for n, v in variables.items() if _needs_spare(v, n in announced)}
    variables |= {name: variables[name]._replace(movable=False) for name in announced | spare}
    linked = {
        n
        for name, v in variables.items()
        if not policy.is_bookkeeping(name)
        for target in v.references
        for n in (name, target)
    }
    options = options._replace(
        keep=options.keep - holders.keys(),
        must_pack=frozenset((variables.keys() - announced) | spare | linked),
        must_convert=frozenset(policy.linked(variables, announced)),
    )
    outcome = plan.make(facts._replace(globals=variables), options)
    for name in sorted(announced & outcome.kept.keys()):
        reason = outcome.kept[name]
        raise Error(
            f"the host could not reach {names.show(name)}, which cannot be converted because "
            + names.explain(reason),
            reason.remedy,
        )

    after = outcome.manifest
    announced = (announced | recovered.announced | holders.keys()) & {*after.globals, *holders}
    announced = {n for n in announced if n in holders or after.home(n)[0] == n}
    # A snapshot's record is neither packed nor known to the host.
    announced |= {name for name in after.globals if after.slots[name].argument == name}
    spare = {
        n
        for n, slot in after.slots.items()
        if slot.indirect and (n in spare or n not in announced or _is_template(n))
    }
    resettable = {name: variables[name] for name in outcome.kept if _is_resettable(variables[name])}
    layout = Layout(
        after,
        after.pack.name if after.pack else options.pack_name,
        announced,
        spare,
        holders,
        resettable,
    )
    notes = [
        f"{names.show(name)} asks for {align}-byte alignment, "
        f"and chipStar's runtime gives it only {_GIVEN_ALIGNMENT}"
        for name in sorted(announced & after.globals.keys())
        if (align := after.globals[name].align) > _GIVEN_ALIGNMENT
    ]
    described = {
        **outcome.facts.globals,
        **{
            name: facts.globals[h]._replace(name=name)
            for name, h in holders.items()
            if name not in after.globals
        },
    }
    kept = dict(sorted({**outcome.kept, **staying}.items()))
    return outcome._replace(
        facts=outcome.facts._replace(globals=described), kept=kept, notes=tuple(notes)
    ), layout


def _is_registered(variable: Global, holders: Mapping[str, str]) -> bool:
    """Whether the runtime has to allocate it under its own name."""
    if variable.name in holders:
        return True
    is_internal = variable.name.startswith(_FUNCTION_LOCAL) or policy.is_bookkeeping(variable.name)
    return variable.host_visible and not (is_internal or variable.imported)


def _needs_spare(variable: Global, is_registered: bool) -> bool:
    if is_registered:
        # Of the modules that announce a name which the host does not register, the runtime gives
        # storage to the first alone. Device code cannot tell which names the host registers.
        return variable.mergeable or _is_template(variable.name)
    return variable.align > _GIVEN_ALIGNMENT


def _is_template(name: str) -> bool:
    return "<" in names.demangle(name)


def _is_resettable(variable: Global) -> bool:
    return not (
        variable.read_only or variable.obstacle or variable.imported or variable.constant_space
    )
