"""Where a module's functions lie, how each branches, and which calls which."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from globargs.spirv.binary import op
from globargs.spirv.binary.index import Index, malformed
from globargs.support.errors import Error

_POINTER_SIZES = {1: 4, 2: 8}

Shape = tuple[tuple[int, ...], ...]
"""For each block of a function, those that it branches to. A block is known by its place."""


def pointer_size(index: Index) -> int:
    addressing = index.words[index.find(op.MemoryModel)[0] + 1]
    if addressing not in _POINTER_SIZES:
        raise Error(
            "is a Vulkan or OpenGL shader (its addressing is not physical), not an OpenCL kernel",
            "give globargs SPIR-V compiled from HIP or OpenCL C",
        )
    return _POINTER_SIZES[addressing]


class Body(NamedTuple):
    """A function that the module defines."""

    id: int
    at: int
    label: int
    """Where its first block starts, just after its parameters."""
    end: int
    parameters: range
    """Which of the module's OpFunctionParameter instructions are its own."""


class Outline:
    def __init__(self, index: Index) -> None:
        self.index = index
        self.pointer_size = pointer_size(index)

    @cached_property
    def functions(self) -> dict[int, int]:
        """Where each starts, with a body or without."""
        return self.index.by_id(self.index.find(op.Function))

    @cached_property
    def entry_points(self) -> dict[int, list[int]]:
        """By function, its OpEntryPoint instructions."""
        found: dict[int, list[int]] = {}
        for at in self.index.find(op.EntryPoint):
            found.setdefault(self.index.words[at + 2], []).append(at)
        return found

    @cached_property
    def bodies(self) -> dict[int, Body]:
        index = self.index
        starts, ends, labels = (
            index.find(op.Function),
            index.find(op.FunctionEnd),
            index.find(op.Label),
        )
        if len(starts) != len(ends):
            raise malformed("it is cut short, or a function has no end")
        parameters = index.find(op.FunctionParameter)
        bodies = {}
        previous = 0
        for at, end in zip(starts, ends, strict=True):
            result = index.words[at + 2]
            if not previous < at < end or result in bodies or result >= index.bound:
                raise malformed("a function is nested, or has a bad id,", at)
            previous = end
            first = bisect_left(labels, at)
            if first < len(labels) and labels[first] < end:
                own = range(bisect_left(parameters, at), bisect_left(parameters, labels[first]))
                bodies[result] = Body(result, at, labels[first], end + 1, own)
        if not self.entry_points.keys() <= bodies.keys():
            raise malformed("it is cut short, or an entry point has no body")
        return bodies

    def parameters(self, body: Body) -> Sequence[int]:
        found = self.index.by_opcode.get(op.FunctionParameter, [])
        return found[body.parameters.start : body.parameters.stop]

    def body_at(self, position: int) -> Body:
        starts, bodies = self._body_starts
        found = bisect_right(starts, position) - 1
        if found < 0 or position >= bodies[found].end:
            raise malformed("an instruction is outside any function", self.index.holder(position))
        return bodies[found]

    @cached_property
    def _body_starts(self) -> tuple[list[int], list[Body]]:
        return [body.at for body in self.bodies.values()], list(self.bodies.values())

    def within(self, body: Body, positions: Sequence[int]) -> Sequence[int]:
        return positions[bisect_left(positions, body.at) : bisect_left(positions, body.end)]

    @cached_property
    def shapes(self) -> dict[Shape, list[Body]]:
        """The functions that have each. Many are alike, so a question need be asked only once."""
        words, labels, found = self.index.words, self.index.code(op.Label), defaultdict(list)
        targets = dict(zip(labels, _branch_targets(self.index), strict=True))
        for body in self.bodies.values():
            own = self.within(body, labels)
            place = {words[at + 1]: n for n, at in enumerate(own)}.__getitem__
            try:
                found[tuple([tuple(map(place, targets[at])) for at in own])].append(body)
            except KeyError:
                raise malformed("a branch leads out of the function", body.at) from None
        return found

    @cached_property
    def calls(self) -> dict[int, Sequence[int]]:
        """By function, its call instructions."""
        found = self.index.find(op.FunctionCall)
        return {result: self.within(body, found) for result, body in self.bodies.items()}

    @cached_property
    def called(self) -> dict[int, set[int]]:
        """By function, the functions that it calls."""
        words = self.index.words
        return {function: {words[at + 3] for at in ats} for function, ats in self.calls.items()}

    @cached_property
    def callees(self) -> dict[int, set[int]]:
        """The same, for those that have a body."""
        if not all(map(set(self.functions).issuperset, self.called.values())):
            raise malformed("it is cut short, or calls what is not a function")
        defined = set(self.bodies)
        return {function: targets & defined for function, targets in self.called.items()}

    def reached(self, roots: Iterable[int]) -> set[int]:
        """`roots`, and the functions with a body that they call, however indirectly."""
        fresh = set(roots)
        found = fresh.copy()
        while fresh:
            fresh = set[int]().union(*map(self.callees.__getitem__, fresh)) - found
            found |= fresh
        return found

    def kernel_names(self, function: int) -> list[str]:
        return [self.index.string(at, 3) for at in self.entry_points.get(function, ())]

    def name(self, function: int) -> str:
        """For messages. It need not be unique."""
        own = (self.kernel_names(function) or [self.index.symbol(function)])[0]
        return own or f"%{function}"


def _branch_targets(index: Index) -> list[Sequence[int]]:
    """For each block. This visits every block of every module, so it takes no views."""
    words, targets = index.words, list[Sequence[int]]()
    for at in index.code(op.Label, op.Branch, op.BranchConditional, op.Switch):
        opcode = words[at] & 0xFFFF
        if opcode == op.Label:
            targets.append(())
        elif not targets:
            raise malformed("a branch is outside any block", at)
        elif opcode == op.Switch:
            targets[-1] = [words[at + offset] for offset in index.id_offsets(at) or ()][1:]
        else:
            targets[-1] = words[at + 1 : at + 2] if opcode == op.Branch else words[at + 2 : at + 4]
    return targets
