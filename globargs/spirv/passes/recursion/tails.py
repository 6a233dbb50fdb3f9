"""Copies of short stretches of code, each of which saves a turn of the loop.

A jump to code that others reach too leads backwards, and so ends the turn. One to a copy does not.
By now every value that outlives its block is in a variable, so a block can be copied on its own.
"""

from collections.abc import Mapping, Set

from globargs.spirv.binary import op
from globargs.spirv.binary.search import reachable
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.code import Block, Instruction

_MOST_INSTRUCTIONS = 200


class Tails:
    def __init__(self, code: Builder, ends: Set[int], origins: dict[Instruction, int]) -> None:
        """No copy goes past `ends`. Each copied instruction gets its original's `origins`."""
        self._code = code
        self._blocks: Mapping[int, Block] = {block.id: block for block in code.function.blocks}
        self._ends = ends
        self._origins = origins

    def give_own(self, source: int, most: float = _MOST_INSTRUCTIONS) -> None:
        """Lets this block, which has one successor, go on in a copy if that is short enough."""
        jump = self._blocks[source].instructions[-1]
        labels = reachable({jump.target_label} - self._ends, self._onward)
        blocks = [self._blocks[label] for label in sorted(labels)]
        copied = [each for block in blocks for each in block.instructions]
        if len(copied) > most or any(i.opcode == op.FunctionCall for i in copied):
            return
        code, old = self._code, [*sorted(labels), *(each.id for each in copied if each.id)]
        names = dict(zip(old, code.editor.new_ids(len(old)), strict=True))
        jump.rename(names)
        for block in blocks:
            code.start(names[block.id])
            for each in block.instructions:
                code.keep(twin := each.renamed(names))
                if each in self._origins:
                    self._origins[twin] = self._origins[each]

    def _onward(self, label: int) -> set[int]:
        return set(self._blocks[label].successors()) - self._ends
