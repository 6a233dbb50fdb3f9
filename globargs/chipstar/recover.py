"""Recovering the variables that chipStar's passes replaced, by reading their helper kernels."""

import struct
from collections.abc import Mapping
from typing import NamedTuple

from globargs.chipstar.syntax import Syntax
from globargs.model import chipstar, image, reasons, tables
from globargs.model.facts import Facts, Global, Image, Write
from globargs.model.image import ImageBuilder
from globargs.model.manifest import Manifest
from globargs.support import names
from globargs.support.errors import Error

_INFO = struct.Struct("<QQQ")


class LostAddress(Error):
    """chipStar's passes have spoilt an initial value, so the program is wrong on any driver."""

    def __init__(self, damage: str) -> None:
        remedy = "rebuild it with `globargs wrap hipcc`, which steps in before they do"
        super().__init__(f"chipStar's passes have {damage}", remedy)


class Recovered(NamedTuple):
    variables: Mapping[str, Global]
    """What the runtime allocates for chipStar's lowering. Empty once globargs has lowered it."""
    holders: Mapping[str, str]
    """By holder, its variable."""
    announced: frozenset[str]
    """Everything that has an info kernel."""
    helpers: frozenset[str]
    """The helper kernels, and the functions that they wrap."""


def recover(syntax: Syntax, facts: Facts, earlier: Manifest | None) -> Recovered:
    kernels = {entry: name for name, f in facts.functions.items() for entry in f.entry_names}
    helpers = {name for entry, name in kernels.items() if entry.startswith(chipstar.HELPERS)}
    helpers |= {
        callee
        for name in helpers
        for callee in facts.functions[name].calls
        if callee.startswith(chipstar.HELPERS)
    }
    announced = [e.removeprefix(chipstar.INFO) for e in kernels if e.startswith(chipstar.INFO)]
    holders = {chipstar.HOLDER + v: v for v in announced if chipstar.HOLDER + v in facts.globals}
    variables = {} if earlier else _variables(syntax, facts, kernels, announced, holders)
    return Recovered(variables, holders, frozenset(announced), frozenset(helpers))


def _variables(
    syntax: Syntax,
    facts: Facts,
    kernels: Mapping[str, str],
    announced: list[str],
    holders: Mapping[str, str],
) -> dict[str, Global]:
    annotated = tables.decode_arguments(facts.tables)
    lost = syntax.poisoned()
    written: dict[str, list[Write]] = {name: [] for name in announced}
    for entry in [
        chipstar.INIT_ALL,
        *(chipstar.INIT + name for name in announced if name != "all"),
    ]:
        if entry in kernels:
            pointees = annotated.get(entry, (entry.removeprefix(chipstar.INIT),))
            for write in syntax.writes(kernels[entry], pointees, holders):
                if write.target not in written:
                    raise _unreadable(write.target)
                written[write.target].append(write)
                if write.source is None or write.source in lost:
                    raise _poison(write.target)
    for name in sorted(lost):
        raise _poison(name)

    variables = {}
    for name in announced:
        info = _combine(
            syntax.writes(kernels[chipstar.INFO + name], (name,), {}), name, _INFO.size, facts
        )
        size, align, _ = _INFO.unpack(image.read(info, 0, _INFO.size))
        if align.bit_count() != 1 or size >= 1 << 63:
            raise _unreadable(name)
        if name in facts.globals:
            raise LostAddress(f"pointed an initialiser at a second copy of {names.show(name)}")
        value = _combine(written[name], name, size, facts)
        references = frozenset(relocation.target for relocation in value.relocations)
        # That is what they make of `int (*p)(int) = f`. No real program points a pointer at itself.
        if size == facts.pointer_size and references == {name}:
            raise LostAddress(f"dropped the function in the initialiser of {names.show(name)}")
        if not references <= {*facts.globals, *announced}:
            raise _unreadable(name)
        holder = facts.globals.get(chipstar.HOLDER + name)
        mergeable = holder is not None and holder.mergeable
        variables[name] = Global(
            name, size, align, value, references, host_visible=True, mergeable=mergeable
        )
    return variables


def _combine(writes: list[Write], name: str, size: int, facts: Facts) -> Image:
    builder = ImageBuilder()
    end = 0
    for target, offset, length, source in sorted(writes, key=lambda write: write.offset):
        if isinstance(source, str):
            copied = facts.globals.get(source)
            if copied and copied.obstacle:
                why = reasons.explain(copied.obstacle)
                cause = f"{names.show(name)} cannot be converted: {why}"
                raise Error(cause, copied.obstacle.remedy)
            source = copied.image if copied and copied.size == length else None
        if source is None or target != name or not end <= offset <= size - length:
            raise _unreadable(name)
        builder.include(offset, source)
        end = offset + length
    return builder.finish()


def _unreadable(name: str) -> Error:
    return Error(
        f"the helper kernels for {names.show(name)} are not as chipStar writes them",
        "rebuild it with `globargs wrap hipcc`",
    )


def _poison(name: str) -> Error:
    return LostAddress(f"turned an address in the initialiser of {names.show(name)} into poison")
