"""The planner: from facts and options to a plan. It is pure, and knows no format."""

from collections.abc import Mapping, Set
from typing import NamedTuple

from globargs.model import manifest, tables
from globargs.model.facts import Facts, Global, Plan, Reason, Signature, Slot, Snapshot
from globargs.model.manifest import Manifest, Pack
from globargs.plan import packing, policy
from globargs.plan.reach import Reach
from globargs.support import names
from globargs.support.errors import Error

DEFAULT_MAX_ARG_BYTES = 1024
SNAPSHOT_PREFIX = "__globargs_snap_"


class Options(NamedTuple):
    convert_all: bool = False
    keep: frozenset[str] = frozenset()
    pack: bool = False
    max_arg_bytes: int | None = None
    """None is the default budget, but leaves a lowered module's arguments as they are."""
    snap: bool = False
    pack_name: str = "__globargs_pack"
    must_pack: frozenset[str] = frozenset()
    must_convert: frozenset[str] = frozenset()
    """Converted even if cross-referenced or address-taken."""
    most_pointers: int | None = None
    """The globals of a function that needs more are packed, unless they were lowered before."""
    marks_constants: bool = False
    """The manifest says which globals no kernel may write."""
    largest_constant: int | None = None
    """Constant data of more bytes is converted too, though a driver could load it."""


class Outcome(NamedTuple):
    """The module as it will be, counting what an earlier lowering did."""

    plan: Plan | None
    """None when there is nothing to do."""
    facts: Facts
    manifest: Manifest
    arguments: Mapping[str, tuple[str, ...]]
    """The implicit arguments of every kernel, by entry name."""
    kept: Mapping[str, Reason]
    removed: Mapping[str, Reason]
    notes: tuple[str, ...] = ()
    """Warnings other than those about kept globals."""


def make(facts: Facts, options: Options) -> Outcome:
    choice = policy.choose(
        facts,
        convert_all=options.convert_all,
        keep=options.keep,
        convert=options.must_convert,
        largest_constant=options.largest_constant,
    )
    before = _earlier_manifest(facts)
    variables = {**before.globals, **{name: facts.globals[name] for name in choice.converted}}
    bound = _bound_arguments(facts, before, variables.keys())

    pack = before.pack or Pack(names.unused(options.pack_name, variables.__contains__), 0, 1)
    records = _name_records(facts, before, variables) if options.snap else {}
    reach = Reach(facts, [*variables, pack.name, *records.values()], bound, records)

    packed = {name for name, slot in before.slots.items() if slot.argument == pack.name}
    recorded = {*records.values(), *(snapshot.record for snapshot in before.snapshots.values())}
    wanted = set(variables) if options.pack else variables.keys() & options.must_pack
    # Code may still name a global that an earlier lowering gave storage.
    is_new = choice.converted or any(
        not before.slots.keys().isdisjoint(f.uses) for f in facts.functions.values()
    )
    if is_new or records or options.max_arg_bytes is not None:
        budget = options.max_arg_bytes or DEFAULT_MAX_ARG_BYTES
        most = options.most_pointers if choice.converted else None
        wanted |= reach.over_budget(budget, most, {pack.name, *packed, *wanted})
    members = [variables[name] for name in wanted - packed - recorded - {pack.name}]
    pack, new_slots = packing.extend(pack, members, facts.pointer_size)
    slots = {name: Slot(name) for name in [*variables, *recorded]} | {**before.slots, **new_slots}

    if not (is_new or new_slots or records):
        plan = Plan({}, frozenset(choice.removed), {}, {}, {}) if choice.removed else None
        return Outcome(plan, facts, before, _by_entry(facts, bound), choice.kept, choice.removed)

    added = reach.arguments(
        {name for name, slot in slots.items() if slot.argument != name}, pack.name
    )
    snapshots = {}
    for kernel, record in records.items():
        own = reach.own_parameters(kernel)
        variables[record], fields = packing.snapshot_record(
            record, facts.functions[kernel].parameters[:own], added[kernel], facts.pointer_size
        )
        snapshots[kernel] = Snapshot(record, fields)

    constants = {name for name in choice.converted if facts.globals[name].declared_constant}
    after = Manifest(
        facts.pointer_size,
        variables,
        slots,
        pack if pack.size else None,
        before.stable_addresses or facts.stores_pointers or _holds_addresses(variables, slots),
        {
            **before.snapshots,
            **{facts.functions[k].entry_names[0]: s for k, s in snapshots.items()},
        },
        any(tables.CONSTRUCTOR in function.entry_names for function in facts.functions.values()),
        before.constants.union(constants if options.marks_constants else ()),
    )
    arguments = _by_entry(facts, added)
    plan = Plan(
        {**slots, pack.name: Slot(pack.name)},
        frozenset(choice.removed),
        {name: Signature(pointers, bound.get(name, ())) for name, pointers in added.items()},
        _tables(facts, after, arguments),
        snapshots,
    )
    return Outcome(plan, facts, after, arguments, choice.kept, choice.removed)


def describe(facts: Facts) -> Outcome:
    """The module as it stands. `kept` and `removed` say what `--all` would keep and remove."""
    choice = policy.choose(facts, convert_all=True, keep=frozenset())
    before = _earlier_manifest(facts)
    arguments = _by_entry(facts, _bound_arguments(facts, before, before.globals.keys()))
    return Outcome(None, facts, before, arguments, choice.kept, choice.removed)


def _earlier_manifest(facts: Facts) -> Manifest:
    earlier = manifest.decode(facts.tables)
    if earlier is None:
        return Manifest(facts.pointer_size, {}, {}, None, False, {})
    for name in sorted(earlier.globals.keys() & facts.globals.keys()):
        raise Error(
            f"{names.show(name)} is both a variable and already converted, so this module "
            "was linked after part of it was lowered",
            "link the original modules, then lower the result",
        )
    return earlier


def _bound_arguments(facts: Facts, before: Manifest, known: Set[str]) -> dict[str, tuple[str, ...]]:
    """By function, the implicit arguments that it has already."""
    listed = tables.decode_arguments(facts.tables)
    storage = {*known, *([before.pack.name] if before.pack else [])}
    bound = {}
    for function in facts.functions.values():
        for entry in listed.keys() & function.entry_names:
            arguments = listed[entry]
            trailing = function.parameters[len(function.parameters) - len(arguments) :]
            pointers = sum(parameter.kind == "pointer" for parameter in trailing)
            if pointers != len(arguments) or not storage.issuperset(arguments):
                raise Error(
                    f"the argument table of {names.show(entry)} does not match the module",
                    "lower the original module again",
                )
            if arguments:
                bound[function.name] = arguments
    return bound


def _name_records(
    facts: Facts, before: Manifest, variables: Mapping[str, Global]
) -> dict[str, str]:
    return {
        name: names.unused(SNAPSHOT_PREFIX + function.entry_names[0], variables.__contains__)
        for name, function in facts.functions.items()
        if function.entry_names
        and function.entry_names[0] != tables.CONSTRUCTOR
        and function.entry_names[0] not in before.snapshots
        and not function.fixed_signature
        and function.parameter_count < policy.MAX_PARAMETERS - 1
    }


def _holds_addresses(variables: Mapping[str, Global], slots: Mapping[str, Slot]) -> bool:
    return any(v.image.relocations or slots[name].indirect for name, v in variables.items())


def _by_entry(
    facts: Facts, by_function: Mapping[str, tuple[str, ...]]
) -> dict[str, tuple[str, ...]]:
    return {
        entry: by_function.get(name, ())
        for name, function in facts.functions.items()
        for entry in function.entry_names
    }


def _tables(
    facts: Facts, after: Manifest, arguments: Mapping[str, tuple[str, ...]]
) -> dict[str, bytes | int | None]:
    ours = (tables.ARGUMENTS_PREFIX, tables.MANIFEST_PREFIX)
    written: dict[str, bytes | int | None] = {}
    for kernel, implicit in sorted(arguments.items()):
        if implicit:
            written |= tables.encode_arguments(kernel, implicit)
    written |= manifest.encode(after)
    return written | {n: None for n in facts.tables if n.startswith(ours) and n not in written}
