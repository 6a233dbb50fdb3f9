"""Cutting a module into portions that spirv-val can judge side by side.

Each has all the declarations, a run of the functions, and empty stand-ins for what those call. The
module is valid if every portion is, and if the rules between functions hold. A portion of a valid
module is nearly always valid, but not if debug information names another's instructions.
"""

import struct
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, pairwise, repeat

from globargs.spirv.analysis import interfaces
from globargs.spirv.binary import groups, op, operands
from globargs.spirv.binary.editor import instruction
from globargs.spirv.binary.enums import Capability
from globargs.spirv.binary.index import Index
from globargs.spirv.binary.named import Operands
from globargs.spirv.binary.outline import Body, Outline

_SMALLEST_WORDS = 1 << 18
_NAME = struct.Struct("<HHI12s")  # opcode, words, target, text
_NO_CODE = struct.pack("<2I", *instruction(op.Unreachable), *instruction(op.FunctionEnd))


def whole(index: Index) -> bytes:
    """The module in one portion, however malformed it is."""
    renamed = _distinct_names(index)
    kept = _between(index, list(renamed), len(index.words))
    return _joined([*kept, *renamed.items()])


def cut(outline: Outline, size: int | None = None) -> list[Sequence[Body]]:
    """Runs of functions, of about `size` words. Fewer than two if it is best left whole."""
    index = outline.index
    # Without the one, each portion would need a kernel. The other brings more rules between them.
    if Capability.LINKAGE not in index.capabilities or Capability.SHADER in index.capabilities:
        return []
    code = len(index.words) - index.code_start
    declarations = index.code_start - max(index.declarations(*groups.PREAMBLE))
    count = code // (size or max(_SMALLEST_WORDS, 8 * declarations))
    runs = groupby(
        outline.bodies.values(), lambda body: (body.at - index.code_start) * count // code
    )
    return [list(bodies) for _, bodies in runs]


class Portions:
    def __init__(self, outline: Outline, runs: Sequence[Sequence[Body]]) -> None:
        self._outline = outline
        self._index = index = outline.index
        self._runs = runs
        self._bounds = [*(run[0].at for run in runs), len(index.words)]
        self._owners: dict[int, int] = {}
        """By id, the run that defines it."""
        self._definitions = 0
        for opcode, positions in index.by_opcode.items():
            if offset := operands.result_offset(opcode):
                self._own(positions, offset)

    def _own(self, positions: Sequence[int], offset: int) -> None:
        word = memoryview(self._index.words)[offset:].__getitem__
        cuts = [bisect_left(positions, at) for at in self._bounds]
        for run, (first, last) in enumerate(pairwise(cuts)):
            self._owners.update(zip(map(word, positions[first:last]), repeat(run)))
        self._definitions += cuts[-1] - cuts[0]

    def __iter__(self) -> Iterator[bytes]:
        index, renamed = self._index, _distinct_names(self._index)
        owned = self._descriptions()
        shared = _between(index, sorted(at for own in owned for at in own), self._bounds[0])
        for run, own, (start, end) in zip(self._runs, owned, pairwise(self._bounds), strict=True):
            notes = [(at, renamed.get(at) or index.data[4 * at : 4 * index.end(at)]) for at in own]
            code = index.data[4 * start : 4 * end]
            yield b"".join([_joined([*shared, *notes]), *self._stand_ins(run), code])

    def _descriptions(self) -> list[list[int]]:
        """For each run, the names, decorations, entry points and modes of what it defines."""
        index = self._index
        owned: list[list[int]] = [[] for _ in self._runs]
        for field, opcodes in (
            (Operands.target, (op.Name, *groups.DECORATIONS)),
            (Operands.function, (op.EntryPoint, *groups.MODES)),
        ):
            positions = index.declarations(*opcodes)
            for at, subject in zip(positions, index.column(field, positions), strict=True):
                if subject in self._owners:
                    owned[self._owners[subject]].append(at)
        return owned

    def _stand_ins(self, run: Sequence[Body]) -> Iterator[bytes]:
        index, outline = self._index, self._outline
        own = {body.id for body in run}
        for callee in sorted(set[int]().union(*map(outline.callees.__getitem__, own)) - own):
            body = outline.bodies[callee]
            yield index.data[4 * body.at : 4 * index.end(body.label)] + _NO_CODE

    def agree(self) -> bool:
        """Whether the rules hold that no one portion can show to be broken."""
        index = self._index
        kernels = [entry.name for entry in index.each(op.EntryPoint)]
        variables = interfaces.listable(index)
        first = min(variables.values(), default=index.code_start)
        return not (
            len(self._owners) < self._definitions
            or len(set(kernels)) < len(kernels)
            or index.calls_entry_point
            or interfaces.unlisted(self._outline)
            # A kernel would also have to list what it reaches through a constant.
            or index.mentions(variables, first, index.code_start)
        )


def _distinct_names(index: Index) -> Mapping[int, bytes]:
    """The validator takes quadratic time over a name that recurs, as `entry` does in each function.

    The first of each stays as it is, so that the result is valid only if the module is.
    """
    names, seen, renamed = index.find(op.Name), set(), {}
    for at, target in zip(names, index.column(Operands.target, names), strict=True):
        text = index.data[4 * (index.place(Operands.target, at) + 1) : 4 * index.end(at)]
        if text in seen:
            renamed[at] = _NAME.pack(op.Name, _NAME.size // 4, target, b"%08x" % at)
        seen.add(text)
    return renamed


def _between(index: Index, left_out: Sequence[int], end: int) -> list[tuple[int, bytes]]:
    """The stretches before `end` that these instructions leave, each with its position."""
    stretches = zip([0, *map(index.end, left_out)], [*left_out, end], strict=True)
    return [(start, index.data[4 * start : 4 * stop]) for start, stop in stretches if start < stop]


def _joined(pieces: list[tuple[int, bytes]]) -> bytes:
    return b"".join([data for _, data in sorted(pieces)])
