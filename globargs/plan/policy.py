"""Which globals are converted, which stay and which go."""

from collections.abc import Iterator, Mapping, Set
from typing import NamedTuple

from globargs.model import managed, reasons
from globargs.model.facts import Facts, Function, Global, Reason
from globargs.model.tables import ARGUMENTS_PREFIX
from globargs.plan import callgraph

MAX_PARAMETERS = 255

_BOOKKEEPING_PREFIXES = (
    "__clang_gpu_used_external",
    "__hip_cuid_",
    "__hip_fatbin",
    "__hip_gpubin_handle",
    "llvm.cmdline",
    "llvm.compiler.used",
    "llvm.embedded.",
    "llvm.global.annotations",
    "llvm.used",
)
_CONSTRUCTOR_LISTS = ("llvm.global_ctors", "llvm.global_dtors")


class Choice(NamedTuple):
    """Constant data that is simply left alone is in none of these."""

    converted: frozenset[str]
    kept: Mapping[str, Reason]
    removed: Mapping[str, Reason]


def is_plain_constant(variable: Global) -> bool:
    """Whether any driver can load it as it is."""
    holds_address = variable.references or variable.holds_function
    return variable.constant_space and not holds_address and not variable.imported


def choose(
    facts: Facts,
    *,
    convert_all: bool,
    keep: Set[str],
    convert: Set[str] = frozenset(),
    largest_constant: int | None = None,
) -> Choice:
    """`convert` is treated as `convert_all` treats everything. It must be closed by `linked`."""
    used = set[str]().union(*(function.uses for function in facts.functions.values()))
    removed = _removable(facts, used, keep)
    variables = {name: g for name, g in sorted(facts.globals.items()) if name not in removed}
    holders: dict[str, list[str]] = {name: [] for name in variables}
    for name, variable in variables.items():
        for target in variable.references:
            holders[target].append(name)

    counted = {name for name, variable in variables.items() if not is_plain_constant(variable)}
    kept = _blocked(facts, variables, keep)
    _spread(kept, variables, holders)
    if not convert_all:
        # No driver would fill in the pointer of a managed variable that stayed.
        pairs = {name + end for name in managed.pointers(variables) for end in ("", managed.SUFFIX)}
        for name in (
            counted - kept.keys() - convert - (linked(variables, pairs) if pairs else pairs)
        ):
            if reason := _default_reason(variables[name], holders[name]):
                kept[name] = reason

    converted = counted - kept.keys()
    if largest_constant:
        converted |= {n for n in variables.keys() - kept if variables[n].size > largest_constant}
    converted |= {target for name in converted for target in variables[name].references}
    if convert_all and converted and facts.stores_constant_pointers:
        # A driver gives each kernel its own copy of constant data, so a stored address would
        # mean nothing to the next kernel.
        converted |= (used & variables.keys()) - kept.keys()
    reported = {name: kept[name] for name in sorted(counted & kept.keys())}
    return Choice(frozenset(converted), reported, removed)


def linked(variables: Mapping[str, Global], start: Set[str]) -> set[str]:
    """`start`, and everything joined to it by initialisers in either direction."""
    neighbours = {name: set(variable.references) for name, variable in variables.items()}
    for name, variable in variables.items():
        for target in variable.references if not is_bookkeeping(name) else ():
            neighbours[target].add(name)
    found = set(start)
    pending = list(start)
    while pending:
        fresh = neighbours[pending.pop()] - found
        found |= fresh
        pending += fresh
    return found


def is_bookkeeping(name: str) -> bool:
    return name.startswith(_BOOKKEEPING_PREFIXES)


def _removable(facts: Facts, used: Set[str], keep: Set[str]) -> dict[str, Reason]:
    candidates = {}
    for name, variable in facts.globals.items():
        if name in used or name in keep:
            continue
        is_empty_list = name in _CONSTRUCTOR_LISTS and not variable.size
        if is_bookkeeping(name) or is_empty_list:
            candidates[name] = reasons.BOOKKEEPING
        elif variable.imported:
            candidates[name] = reasons.UNUSED_IMPORT
        elif variable.printed and not (variable.host_visible or variable.constant_space):
            candidates[name] = reasons.PRINTF_LITERAL
    staying = [name for name in facts.globals if name not in candidates]
    while staying:
        for target in facts.globals[staying.pop()].references:
            if candidates.pop(target, None):
                staying.append(target)
    return candidates


def _blocked(facts: Facts, variables: Mapping[str, Global], keep: Set[str]) -> dict[str, Reason]:
    """The variables that cannot be converted, for a cause of their own."""
    blocked = {}
    for name, variable in variables.items():
        if name in keep:
            blocked[name] = reasons.REQUESTED
        elif name in _CONSTRUCTOR_LISTS:
            blocked[name] = reasons.CONSTRUCTORS
        elif variable.imported:
            blocked[name] = reasons.IMPORTED
        elif variable.obstacle:
            blocked[name] = variable.obstacle
    fixed = dict(_fixed_signatures(facts))
    for root, reason in _blame(facts.functions, fixed):
        for name in facts.functions[root].uses & variables.keys():
            blocked.setdefault(name, reason)
    return blocked


def _fixed_signatures(facts: Facts) -> Iterator[tuple[str, Reason]]:
    ordered = [facts.functions[name] for name in sorted(facts.functions)]
    # These have implicit parameters already, which a pack can take the place of.
    lowered = {
        function.name
        for function in ordered
        if any(ARGUMENTS_PREFIX + entry in facts.tables for entry in function.entry_names)
    }
    is_library = not any(function.entry_names for function in ordered)
    for function in ordered:
        if function.fixed_signature:
            yield function.name, function.fixed_signature
        elif function.parameter_count >= MAX_PARAMETERS and function.name not in lowered:
            yield function.name, reasons.too_many_parameters(function.name)
        elif is_library and function.exported:
            yield function.name, reasons.unlinked(function.name)


def _blame(
    functions: Mapping[str, Function], fixed: Mapping[str, Reason]
) -> Iterator[tuple[str, Reason]]:
    """Each function that a fixed one reaches, with the reason of one that does."""
    blame = dict(fixed)
    for name in reversed(callgraph.callees_first(functions, fixed)):
        # In this order, the caller that led to a function always comes before it.
        for callee in functions[name].calls:
            blame.setdefault(callee, blame[name])
        yield name, blame[name]


def _spread(
    kept: dict[str, Reason], variables: Mapping[str, Global], holders: Mapping[str, list[str]]
) -> None:
    """An initialiser and its target are converted together or not at all."""
    for origin in sorted(kept):
        reason = reasons.tied_to(origin, kept[origin])
        pending = [origin]
        while pending:
            name = pending.pop()
            for other in (*variables[name].references, *holders[name]):
                if other not in kept:
                    kept[other] = reason
                    pending.append(other)


def _default_reason(variable: Global, holders: list[str]) -> Reason | None:
    if variable.references:
        return reasons.holds_address(min(variable.references))
    if holders:
        return reasons.address_held_by(holders[0])
    if variable.address_taken_in is not None:
        return reasons.address_taken(variable.address_taken_in)
    return None
