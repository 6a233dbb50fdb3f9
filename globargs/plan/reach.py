"""The converted globals that each function needs, as bit sets in order of name."""

from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import compress

from globargs.model.facts import Facts
from globargs.plan import callgraph, packing
from globargs.plan.policy import MAX_PARAMETERS

_DIGIT_VALUES = bytes.maketrans(b"01", b"\0\1")


class Reach:
    def __init__(
        self,
        facts: Facts,
        targets: Sequence[str],
        bound: Mapping[str, tuple[str, ...]],
        records: Mapping[str, str],
    ) -> None:
        """By kernel, `bound` has its earlier implicit arguments, and `records` its snapshot's."""
        self._facts = facts
        self._bound = bound
        self._names = sorted(targets)
        self._positions = {name: index for index, name in enumerate(self._names)}
        own = {name: self._mask(function.uses) for name, function in facts.functions.items()}
        for kernel, arguments in bound.items():
            own[kernel] |= self._mask(arguments)
        for kernel, record in records.items():
            own[kernel] |= self._mask([record])
        self._masks = callgraph.propagate(facts.functions, own)

    def _mask(self, members: Iterable[str]) -> int:
        mask = 0
        for name in members:
            if name in self._positions:
                mask |= 1 << self._positions[name]
        return mask

    def _members(self, mask: int) -> tuple[str, ...]:
        return tuple(compress(self._names, f"{mask:b}".encode()[::-1].translate(_DIGIT_VALUES)))

    def own_parameters(self, name: str) -> int:
        return self._facts.functions[name].parameter_count - len(self._bound.get(name, ()))

    def over_budget(self, budget: int, most: int | None, packed: Set[str]) -> set[str]:
        """What is reached by the functions that would have too many arguments."""
        packed_mask, pointer_size = self._mask(packed), self._facts.pointer_size
        excess = 0
        for name, mask in self._masks.items():
            count = (mask & ~packed_mask).bit_count() + bool(mask & packed_mask)
            function, own = self._facts.functions[name], self.own_parameters(name)
            is_over = count > min(MAX_PARAMETERS - own, most or MAX_PARAMETERS) or (
                function.entry_names
                and packing.argument_bytes(function.parameters[:own], count, pointer_size) > budget
            )
            if is_over and count > 1:
                excess |= mask
        return set(self._members(excess))

    def arguments(self, packed: Set[str], pack: str) -> dict[str, tuple[str, ...]]:
        """The trailing pointers of each function that needs any."""
        packed_mask, pack_bit = self._mask(packed), self._mask([pack])
        by_mask = {
            mask: self._members(mask & ~packed_mask | (pack_bit if mask & packed_mask else 0))
            for mask in set(self._masks.values())
        }
        return {name: by_mask[mask] for name, mask in self._masks.items() if mask}
