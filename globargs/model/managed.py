"""`__managed__` variables. Clang emits a null pointer `v` beside the storage `v.managed`."""

from collections.abc import Collection

from globargs.model.facts import Facts, Image, Relocation

SUFFIX = ".managed"
NEEDS_RUN = "uses managed memory, so start it with `globargs run` on a discrete card"


def pointers(variables: Collection[str]) -> list[str]:
    stems = (name.removesuffix(SUFFIX) for name in variables if name.endswith(SUFFIX))
    return [stem for stem in stems if stem in variables]


def pointed(facts: Facts) -> Facts:
    """Makes each pointer hold the address of its storage, as a HIP runtime would."""
    changed = {
        name: facts.globals[name]._replace(
            image=Image((), (Relocation(0, name + SUFFIX, 0),)),
            references=frozenset([name + SUFFIX]),
        )
        for name in pointers(facts.globals)
        if facts.globals[name].size == facts.pointer_size and facts.globals[name].image == Image()
    }
    return facts._replace(globals={**facts.globals, **changed}) if changed else facts
