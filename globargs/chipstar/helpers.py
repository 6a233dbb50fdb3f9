"""The helper kernels through which chipStar's runtime allocates and initialises a manifest.

The runtime allocates each *announced* variable, and the pack. It is asked for more room after the
pack, the *spare*, which holds addresses for relocations and the variables it cannot be trusted to
allocate.
"""

from collections.abc import Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from globargs.chipstar import fill
from globargs.chipstar.fill import WORD, Link
from globargs.model import chipstar, heap
from globargs.model.facts import Global, align_up
from globargs.model.manifest import Block, Manifest
from globargs.model.synthetic import (
    AddressOf,
    Argument,
    Binary,
    Kernel,
    Load,
    Loop,
    Statement,
    Store,
    Value,
    add,
)

_FIRST, _SECOND = Argument(0), Argument(1)
# Its init kernel would be taken for the one that initialises everything.
_UNNAMEABLE = chipstar.INIT_ALL.removeprefix(chipstar.INIT)
# These many pointers fit the 1,024 bytes that OpenCL guarantees, and these SPIR-V's 255 parameters.
_FEW, _MOST_COMBINED = 127, 250


class Layout(NamedTuple):
    manifest: Manifest
    pack_name: str
    announced: Set[str]
    in_spare: Set[str]
    """Reached through the pack. An announced one moves out of the spare if it is allocated."""
    holders: Mapping[str, str]
    """By variable, the holders that stay."""
    program_scope: Mapping[str, Global]
    """Other globals that stay, which a reset must restore too."""
    is_combined: bool = False
    """Two kernels initialise all the variables. rusticl builds each kernel that a module has."""


class Helpers:
    def __init__(self, layout: Layout, last: Sequence[Statement] = ()) -> None:
        """`last` runs once every variable has its initial value."""
        self._layout = layout
        self._blocks = {block.name: block for block in layout.manifest.blocks()}
        slots = layout.manifest.slots
        self._slots = {name: slot.offset for name, slot in slots.items() if slot.indirect}
        """Where the pack or its spare holds the address of each block or program-scope global."""
        self._end = layout.manifest.pack.size if layout.manifest.pack else 0
        self.kernels: list[Kernel] = []
        self.arguments: dict[str, tuple[str, ...]] = {}

        setup = list(self._place_in_spare())
        reset = [*self._fill_unannounced(), *self._relocate()]
        initialised = sorted(layout.announced & self._blocks.keys())
        # A kernel cannot be launched with a variable that the runtime chose not to allocate.
        are_allocated = layout.in_spare.isdisjoint(initialised)
        are_few = len(initialised) <= 2 * _MOST_COMBINED
        self._is_combined = layout.is_combined and are_allocated and are_few
        for name in sorted(layout.announced):
            self._announce(name)
        if self._end:
            self._info(layout.pack_name, self._end, WORD, initialised=False)
            if setup:
                self._add(chipstar.BIND + layout.pack_name, 1, setup)
        late = [name for name in initialised if name == _UNNAMEABLE]
        if self._is_combined:
            # The runtime launches the reset kernel next, which takes half if there are many.
            count = len(initialised) if len(initialised) <= _FEW else (len(initialised) + 1) // 2
            self._add_initialiser(chipstar.INIT_ALL, initialised[:count], [])
            late = initialised[count:]
        self._add_initialiser(chipstar.RESET, late, [*reset, *last])

    def _add(self, name: str, parameters: int | tuple[str, ...], body: Sequence[Statement]) -> None:
        """Named parameters are annotated. The runtime fills in the others by its own rules."""
        if not isinstance(parameters, int):
            self.arguments[name] = parameters
        count = parameters if isinstance(parameters, int) else len(parameters)
        self.kernels.append(Kernel(name, tuple("pointer" for _ in range(count)), tuple(body)))

    def _reserve(self, size: int) -> int:
        offset = align_up(self._end, WORD)
        self._end = offset + size
        return offset

    def _info(self, name: str, size: int, align: int, *, initialised: bool) -> None:
        fields = enumerate((max(size, 1), align, int(initialised)))
        self._add(chipstar.INFO + name, 1, [Store(add(_FIRST, WORD * i), n, 8) for i, n in fields])

    def _announce(self, name: str) -> None:
        block = self._blocks.get(name)
        if holder := self._layout.holders.get(name):
            self._add(chipstar.BIND + name, 1, [Store(AddressOf(holder), _FIRST, 8)])
        if block is None:  # The device heap, which the runtime sees to.
            self._info(name, WORD, WORD, initialised=False)
            return
        self._info(name, block.size, block.align, initialised=name != _UNNAMEABLE)
        if name != _UNNAMEABLE and not self._is_combined:
            is_indirect = name in self._slots
            parameters = (name, self._layout.pack_name) if is_indirect else 1
            self._add(chipstar.INIT + name, parameters, self._adopt(block, _FIRST, _SECOND))

    def _adopt(self, block: Block, storage: Value, pack: Value) -> list[Store | Loop]:
        """Takes on storage that the runtime allocated."""
        body: list[Store | Loop] = []
        if block.name in self._slots:
            body.append(Store(add(pack, self._slots[block.name]), storage, 8))
        if block.name not in self._layout.in_spare:
            body += fill.initialise(storage, block.image, 0, block.size)
        return body

    def _place_in_spare(self) -> Iterator[Store | Loop]:
        """The runtime binds the pack before it initialises anything."""
        for name in sorted(self._layout.in_spare):
            block = self._blocks[name]
            align = max(block.align, WORD)
            start = self._reserve(block.size + align)
            address = Binary("and", add(_FIRST, start + align - 1), (1 << 64) - align)
            yield Store(add(_FIRST, self._slots[name]), address, 8)

    def _fill_unannounced(self) -> Iterator[Store | Loop]:
        if pack := self._blocks.get(self._layout.pack_name):
            skipped, start = dict.fromkeys(self._slots.values(), WORD), 0
            # One thread would be long at it, and the heap's ledger says that nothing is there.
            pages = self._layout.manifest.slots.get(heap.PAGES)
            if pages and pages.argument == pack.name and not pages.indirect:
                skipped[pages.offset] = self._layout.manifest.globals[heap.PAGES].size
            for offset, size in [*sorted(skipped.items()), (pack.size, 0)]:
                yield from fill.initialise(_FIRST, pack.image, start, offset)
                start = offset + size
        for name in sorted(self._layout.in_spare):
            block = self._blocks[name]
            yield from fill.initialise(
                Load(add(_FIRST, self._slots[name]), 8), block.image, 0, block.size
            )
        for name, variable in self._layout.program_scope.items():
            aligned = variable.align >= WORD
            yield from fill.initialise(
                AddressOf(name), variable.image, 0, variable.size, aligned=aligned
            )

    def _relocate(self) -> Iterator[Store | Loop]:
        pack, own_slots = self._layout.pack_name, set(self._slots.values())
        images = {name: block.image for name, block in self._blocks.items()}
        images |= {name: variable.image for name, variable in self._layout.program_scope.items()}
        relocations = [
            (name, *relocation)
            for name, image in images.items()
            for relocation in image.relocations
            if name != pack or relocation.offset not in own_slots
        ]
        slots = dict(self._slots)
        for name in sorted(
            {n for source, _, target, _ in relocations for n in (source, target)} - slots.keys()
        ):
            slots[name] = self._reserve(WORD)
            yield Store(add(_FIRST, slots[name]), _FIRST if name == pack else AddressOf(name), 8)
        if relocations:
            links = [
                Link(slots[s], offset, slots[t], addend) for s, offset, t, addend in relocations
            ]
            yield from fill.link(_FIRST, links, self._reserve(WORD))

    def _add_initialiser(self, kernel: str, adopted: list[str], rest: list[Statement]) -> None:
        pack = [self._layout.pack_name] if self._end else []
        body: list[Statement] = []
        for position, name in enumerate(adopted, len(pack)):
            body += self._adopt(self._blocks[name], Argument(position), _FIRST)
        if body or rest:
            self._add(kernel, (*pack, *adopted), body + rest)
