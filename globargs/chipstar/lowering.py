"""Lowering for chipStar's runtime.

The holders and helper kernels are first undone, which leaves ordinary globals for the planner.
Helper kernels of our own are then written from the manifest.
"""

import hashlib
from collections.abc import Mapping
from typing import NamedTuple

from globargs.chipstar import allocation, recover, syntax, undo
from globargs.chipstar.helpers import Helpers
from globargs.chipstar.recover import Recovered
from globargs.model import chipstar, manifest, tables
from globargs.model.facts import Facts, Global, Plan, Signature
from globargs.model.module import Module
from globargs.model.synthetic import Call
from globargs.plan.planner import Options, Outcome
from globargs.support import names
from globargs.support.errors import Error


class Source(NamedTuple):
    """What `wrap` saw before chipStar's passes ran."""

    hidden: Mapping[str, Global]
    """The host-visible variables that it hid from them."""
    identity: bytes


def lower(
    module: Module,
    facts: Facts,
    options: Options,
    *,
    with_helpers: bool = True,
    is_combined: bool = False,
    source: Source | None = None,
) -> tuple[Module, Outcome]:
    """Without helpers the result is for our own runtime, which reads the manifest."""
    if facts.pointer_size != 8:
        raise Error("has 32-bit pointers, and chipStar needs 64", "compile it for spirv64")
    earlier = manifest.decode(facts.tables)
    if tables.is_for_chipstar(facts):
        recovered = recover.recover(syntax.of(module), facts, earlier)
    else:
        # There are no holders through which the host could reach a global that stayed.
        recovered = Recovered({}, {}, frozenset(), frozenset())
        options = options._replace(convert_all=True)
    if earlier and not recovered.helpers:
        raise Error(
            "was already lowered for another runtime than chipStar's",
            "give --abi chipstar the original module",
        )
    # The runtime treats the names that the host did not register as process-wide.
    digest = hashlib.sha256(source.identity if source else module.to_bytes()).hexdigest()
    options = options._replace(
        keep=names.with_symbols(options.keep, recovered.announced),
        pack_name=f"{options.pack_name}_{digest[:16]}",
    )

    plain = undo.undo(module, facts, recovered, options, earlier)
    if source:
        plain = plain._replace(facts=_revealed(plain.facts, source.hidden))
    outcome, layout = allocation.allocate(plain, recovered, options)
    is_done = (earlier or not recovered.helpers) and len(plain.staying) == len(recovered.holders)
    if outcome.plan is None and is_done and with_helpers:
        return module, outcome

    steps = outcome.plan or Plan.for_tables({})
    written = {**steps.tables, **dict.fromkeys(filter(undo.is_helper_table, facts.tables))}
    module = plain.module
    constructor = outcome.arguments.get(tables.CONSTRUCTOR)
    if with_helpers:
        _check(outcome, is_again=earlier is not None)
    last = [] if constructor is None else [Call(tables.CONSTRUCTOR)]
    layout = layout._replace(is_combined=is_combined and not constructor)
    if with_helpers and (helpers := Helpers(layout, last)).kernels:
        if constructor:
            helpers.arguments[chipstar.RESET] += constructor
            signatures = {**steps.signatures, chipstar.RESET: Signature(constructor)}
            steps = steps._replace(signatures=signatures)
        module = module.with_kernels(helpers.kernels)
        if outcome.plan is None or not outcome.plan.slots:
            # Even an empty manifest tells a later lowering that these helpers are ours.
            written |= manifest.encode(outcome.manifest)
        for kernel, arguments in helpers.arguments.items():
            written |= tables.encode_arguments(kernel, arguments) if arguments else {}
    if (flag := facts.tables.get(chipstar.NO_INDIRECT_ACCESS)) is not None:
        is_direct = any(flag) and not outcome.manifest.stable_addresses
        written[chipstar.NO_INDIRECT_ACCESS] = int(is_direct)
    steps = steps._replace(removed=steps.removed | plain.leftovers, tables=written)
    return module.rewrite(steps), outcome._replace(plan=steps)


def _check(outcome: Outcome, *, is_again: bool) -> None:
    if is_again and tables.CONSTRUCTOR in outcome.arguments:
        raise Error("has constructors, and is lowered already", "lower the original module")
    for name, variable in outcome.manifest.globals.items():
        if variable.image.nulls:
            raise Error(
                f"{names.show(name)} starts with a null local or private pointer, whose bits "
                "depend on the driver",
                "make it a generic pointer",
            )


def _revealed(facts: Facts, hidden: Mapping[str, Global]) -> Facts:
    """The size is the earlier one because the host registered that, and a pass may pad it."""
    variables = dict(facts.globals)
    for name in hidden.keys() & variables.keys():
        variables[name] = variables[name]._replace(
            size=hidden[name].size,
            host_visible=True,
            mergeable=hidden[name].mergeable,
            declared_constant=hidden[name].declared_constant,
        )
    return facts._replace(globals=variables)
