"""The pipeline's step that converts globals, in either format: scan, plan, rewrite."""

from globargs.model import tables
from globargs.model.facts import Facts, Global
from globargs.model.module import Module
from globargs.model.quirks import Quirk
from globargs.model.target import Target
from globargs.pipeline import report
from globargs.pipeline.request import Product, Purpose, Repair, Request
from globargs.plan import planner, policy
from globargs.plan.planner import Outcome
from globargs.support import names
from globargs.support.errors import Error

# PoCL places program-scope globals no more strictly than this.
_LARGEST_DRIVER_ALIGNMENT = 128
_REPAIR = Repair("globals", "turns program-scope globals into kernel arguments")


def convert(product: Product, purpose: Purpose | None = None) -> None:
    """Leaves the very same module when there is nothing to do."""
    request = product.request._replace(purpose=purpose or product.request.purpose)
    facts = product.module.scan(trace_addresses=not request.options.convert_all)
    module, outcome = _lower(product.module, facts, request)
    if module is not product.module and _REPAIR not in product.repairs:
        product.repairs.append(_REPAIR)
    if not request.is_loading or (outcome.plan and request.purpose == "load"):
        described = {**outcome.manifest.globals, **outcome.facts.globals}
        product.staying = {name: described[name] for name in outcome.kept}
    else:
        product.staying = program_scope(facts)
    product.module, product.outcome = module, _joined(product.outcome, outcome)
    if request.strict and outcome.kept:
        (name, reason), *others = outcome.kept.items()
        cause = report.stays(name, reason, [other for other, _ in others])
        raise Error(f"--strict: {cause}", reason.remedy)


def _lower(module: Module, facts: Facts, request: Request) -> tuple[Module, Outcome]:
    abi, options = request.abi, request.options
    options = options._replace(keep=names.with_symbols(options.keep, facts.globals))
    if request.target and Quirk.SLOW_GLOBAL_READS in request.target.quirks:
        options = options._replace(marks_constants=True)
    if abi == "hip":
        abi = None if module.is_opencl_c else "chipstar"
    if abi == "chipstar" or (abi is None and tables.is_for_chipstar(facts)):
        from globargs.chipstar import lowering

        # Its helper kernels give way to a manifest even when it is otherwise taken as it is.
        return lowering.lower(
            module,
            facts,
            options,
            with_helpers=not request.is_loading,
            is_combined=request.target is not None,
            source=request.source,
        )
    is_optional = request.is_loading and not options.snap
    if is_optional and not (request.purpose == "load" and _must_convert(facts, request.target)):
        return module, planner.describe(facts)
    if request.target and (request.is_loading or options.max_arg_bytes is None):
        options = options._replace(most_pointers=request.target.most_pointers)
    outcome = planner.make(facts, options)
    return (module.rewrite(outcome.plan) if outcome.plan else module), outcome


def _joined(earlier: Outcome | None, later: Outcome) -> Outcome:
    """What was removed before translation is no longer there to be described after it."""
    if earlier is None:
        return later
    gone = {name: earlier.facts.globals[name] for name in earlier.removed}
    return later._replace(
        facts=later.facts._replace(globals={**gone, **later.facts.globals}),
        removed={**earlier.removed, **later.removed},
        notes=tuple(dict.fromkeys(earlier.notes + later.notes)),
    )


def program_scope(facts: Facts) -> dict[str, Global]:
    """The variables that a device without program-scope globals cannot load."""
    return {n: g for n, g in sorted(facts.globals.items()) if not policy.is_plain_constant(g)}


def _must_convert(facts: Facts, target: Target | None) -> bool:
    if target is None or not target.max_global_size:
        return True
    return any(
        is_risky(variable)
        or variable.printed
        or variable.imported
        or (variable.declared_constant and variable.host_visible)
        or variable.size > target.max_global_size
        for variable in program_scope(facts).values()
    )


def is_risky(variable: Global) -> bool:
    """Whether a driver that has globals may still get it wrong without a word, as PoCL does."""
    is_unaligned = variable.is_align_inferred and variable.align > 1
    return bool(variable.references) or is_unaligned or variable.align > _LARGEST_DRIVER_ALIGNMENT
