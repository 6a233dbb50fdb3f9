"""Lowering one module of any format: scan, plan, rewrite."""

from typing import Literal

from globargs.chipstar import protocol
from globargs.model.facts import Facts
from globargs.model.module import Module
from globargs.plan import planner
from globargs.plan.planner import Options, Outcome
from globargs.support import names

Abi = Literal["native", "chipstar"]
"""Whose runtime will load the module. None means chipStar's if chipStar made the module."""


def lower(module: Module, options: Options, abi: Abi | None) -> tuple[Module, Outcome]:
    """Returns the very same module when there is nothing to do."""
    facts = module.scan(trace_addresses=not options.convert_all)
    options = options._replace(keep=names.with_symbols(options.keep, facts.globals))
    if abi == "chipstar" or (abi is None and protocol.recognises(facts)):
        from globargs.chipstar import lowering

        return lowering.lower(module, facts, options)
    return lower_native(module, facts, options)


def lower_native(module: Module, facts: Facts, options: Options) -> tuple[Module, Outcome]:
    outcome = planner.make(facts, options)
    return (module.rewrite(outcome.plan) if outcome.plan else module), outcome
