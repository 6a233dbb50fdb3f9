"""Turning a module in chipStar's dialect back into one with ordinary globals."""

from collections.abc import Set
from typing import NamedTuple

from globargs.chipstar import syntax
from globargs.chipstar.recover import Recovered
from globargs.model import chipstar, reasons, tables
from globargs.model.facts import Facts, Global, Image, Reason, Relocation
from globargs.model.manifest import Manifest
from globargs.model.module import Module
from globargs.plan import policy
from globargs.plan.planner import Options

_HEAP_IN_USE = Reason("it is the heap of device malloc", reasons.WRAP_FOR_HEAP)
_HOLDER_TAKEN = "it is address-taken: code does more with its holder than load it"


class Plain(NamedTuple):
    module: Module
    facts: Facts
    leftovers: frozenset[str]
    """Holders and constants that only the helper kernels used. They are not in `facts`."""
    staying: dict[str, Reason]
    """Variables that get storage like the rest, but that code still finds through a holder."""


def undo(
    module: Module, facts: Facts, recovered: Recovered, options: Options, earlier: Manifest | None
) -> Plain:
    """Which holders stay shows only once all are undone, so a second pass spares those."""
    plain = _undo(module, facts, recovered, frozenset(), options, earlier)
    staying = _staying(plain.facts, recovered, options, earlier)
    if staying:
        plain = _undo(module, facts, recovered, staying.keys(), options, earlier)
    return plain._replace(staying=staying)


def _undo(
    module: Module,
    facts: Facts,
    recovered: Recovered,
    staying: Set[str],
    options: Options,
    earlier: Manifest | None,
) -> Plain:
    if not recovered.helpers:
        return Plain(module, facts, frozenset(), {})
    holders = {holder: name for holder, name in recovered.holders.items() if name not in staying}
    for_helpers = {name for helper in recovered.helpers for name in facts.functions[helper].uses}
    module = syntax.of(module).restored(holders, recovered.helpers)
    facts = module.scan(trace_addresses=not options.convert_all)

    variables = {**facts.globals, **recovered.variables}
    live = set[str]().union(
        *(function.uses for function in facts.functions.values()),
        *(v.references for name, v in variables.items() if not policy.is_bookkeeping(name)),
    )
    constants = {name for name in for_helpers if variables[name].constant_space}
    in_manifest = earlier.globals.keys() & holders.values() if earlier else set()
    unwanted = {*constants, *holders, *in_manifest, chipstar.DEVICE_HEAP}
    leftovers = (unwanted & variables.keys()) - live
    for holder in holders.keys() & live:
        # Something other than a load uses it, so it lives on as a global that holds an address.
        address = Image((), (Relocation(0, holders[holder], 0),))
        variables[holder] = Global(holder, 8, 8, address, frozenset([holders[holder]]))

    variables = {
        name: variable._replace(references=variable.references - leftovers)
        for name, variable in variables.items()
        if name not in leftovers and name not in in_manifest
    }
    left = {name: data for name, data in facts.tables.items() if not is_helper_table(name)}
    return Plain(module, facts._replace(globals=variables, tables=left), frozenset(leftovers), {})


def is_helper_table(name: str) -> bool:
    return name.removeprefix(tables.ARGUMENTS_PREFIX).startswith(chipstar.HELPERS)


def _staying(
    facts: Facts, recovered: Recovered, options: Options, earlier: Manifest | None
) -> dict[str, Reason]:
    whole = facts._replace(globals={**(earlier.globals if earlier else {}), **facts.globals})
    kept = policy.choose(whole, convert_all=options.convert_all, keep=options.keep).kept
    staying = {}
    for holder, name in recovered.holders.items():
        if name == chipstar.DEVICE_HEAP and name in facts.globals:
            staying[name] = _HEAP_IN_USE
        elif holder in kept:
            staying[name] = Reason(_HOLDER_TAKEN, kept[holder].remedy)
        elif name in kept:
            staying[name] = kept[name]
    return staying
