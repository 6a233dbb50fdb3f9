"""Where the parts of a block wait, so that those on the same path do a warp operation together.

Stops are numbered so that whoever is behind goes first. One before each call and one at the top of
each loop keep a part from getting to the same stop a second time, ahead of the others.
"""

from collections import defaultdict
from collections.abc import Iterator, Set
from itertools import count, pairwise, starmap

from globargs.spirv.analysis import collectives
from globargs.spirv.analysis.sequence import Key, Sequence
from globargs.spirv.binary import op
from globargs.spirv.binary.enums import Scope
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.code import Block, Function, Instruction
from globargs.spirv.ir.program import Program
from globargs.spirv.passes.turns import BLOCK_BARRIER, Turns
from globargs.spirv.passes.warps import emulate


def is_meeting(program: Program, each: Instruction) -> bool:
    """Whether threads do it together, be it those of a warp or of the block."""
    return emulate.is_collective(program, each) or _is_of_block(program, each)


def _is_of_block(program: Program, each: Instruction) -> bool:
    return collectives.scope(program, each) == Scope.WORKGROUP


class Stops:
    def __init__(self, program: Program, functions: list[Function]) -> None:
        """`functions` hold or call a meeting. Each comes after those that it calls."""
        self._program = program
        self._functions = functions
        self._ids = {function.id for function in functions}

    def are_in_order(self, divergent: Set[int]) -> bool:
        """Not if they are on two sides of a branch. A part with threads on both takes any first."""
        for function in self._functions:
            order = Sequence(function)
            held = [b.id for b in order.blocks if b.id in divergent and any(self._stopping(b))]
            is_chain = all(starmap(order.leads_to, pairwise(held)))
            if held and (order.has_side_entrance or not is_chain):
                return False
        return True

    def add(self, turns: Turns) -> None:
        numbers = count(1)
        for function in self._functions:
            stops: dict[Instruction, list[int]] = defaultdict(list)
            # A loop's own stop has the highest number in it, and is the first to be passed.
            for _, each in sorted(self._places(function), key=lambda place: place[0]):
                stops[each].insert(0, next(numbers))
            for each in function.instructions():
                if _is_of_block(self._program, each):
                    stops[each].append(BLOCK_BARRIER)
            code = Builder(self._program, function)
            for each in code.visit(stops.__contains__):
                for stop in stops[each]:
                    turns.wait(code, stop)
                code.keep(each)

    def _places(self, function: Function) -> Iterator[tuple[Key, Instruction]]:
        order = Sequence(function)
        places = [(block, each) for block in order.blocks for each in self._stopping(block)]
        tops = {top for block, _ in places for top in order.loops[block.id]}
        yield from ((order.key(block.id), each) for block, each in places)
        for block in order.blocks:
            if block.id in tops:
                yield order.key_of_end(block.id), block.opening()

    def _stopping(self, block: Block) -> Iterator[Instruction]:
        """Parts that leave a stop together stay together, up to a branch or a call."""
        are_together = False
        for each in block.instructions:
            is_call = each.opcode == op.FunctionCall and each.function in self._ids
            if is_call or emulate.is_collective(self._program, each):
                if not are_together:
                    yield each
                are_together = not is_call
