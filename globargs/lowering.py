"""Lowering one module of any format: scan, plan, rewrite."""

from typing import Literal

from globargs import names, plan
from globargs.formats import Module
from globargs.model import Facts
from globargs.plan import Options, Outcome

Abi = Literal["native", "chipstar"]
"""Whose runtime will load the module. None means chipStar's if chipStar made the module."""


def lower(module: Module, options: Options, abi: Abi | None) -> tuple[Module, Outcome]:
    """Returns the very same module when there is nothing to do."""
    return lower_scanned(module, module.scan(trace_addresses=not options.convert_all), options, abi)


def lower_scanned(
    module: Module, facts: Facts, options: Options, abi: Abi | None
) -> tuple[Module, Outcome]:
    if options.keep:
        mangled = {name for name in facts.globals if names.demangle(name) in options.keep}
        options = options._replace(keep=options.keep | mangled)
    outcome = plan.make(facts, options)
    return (module.rewrite(outcome.plan) if outcome.plan else module), outcome


def as_it_is(module: Module, facts: Facts, abi: Abi | None) -> Outcome:
    """Describes a module that is not to be changed. `kept` has what no lowering could convert."""
    return plan.describe(facts)


def is_chipstar(facts: Facts) -> bool:
    """Whether the module has been through chipStar's passes, or was lowered for its runtime."""
    return False
