"""Functions, blocks and instructions."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from globargs.spirv.binary import groups, op, operands
from globargs.spirv.binary.editor import instruction
from globargs.spirv.binary.index import Index, malformed
from globargs.spirv.binary.named import Operands

ENDS_THREAD = (0xFFFFFFFF, 0)
"""The weights of a branch whose second way is taken only after a fatal error."""
_FIXED_AT_TOP = (op.Phi, op.Variable)


class Instruction(Operands):
    __slots__ = ("id", "id_positions", "opcode", "operands", "type")
    operands: list[int]

    def __init__(
        self,
        opcode: int,
        type_id: int,
        result: int,
        arguments: list[int],
        id_positions: Sequence[int],
    ) -> None:
        self.opcode = opcode
        self.type = type_id
        """0 if it has none, and the same for `id`."""
        self.id = result
        self.operands = arguments
        self.id_positions = id_positions
        """Which operands are ids. In an unknown instruction, each is taken for one."""

    @classmethod
    def decode(cls, words: Sequence[int], offsets: Sequence[int] | None) -> "Instruction":
        """`offsets` are those of `Index.id_offsets`."""
        opcode = words[0] & 0xFFFF
        first = min(operands.result_offset(opcode) + 1, len(words))
        rest = list(words[first:])
        positions = range(len(rest)) if offsets is None else [o - first for o in offsets]
        type_id, result = words[1] if first == 3 else 0, words[first - 1] if first > 1 else 0
        return cls(opcode, type_id, result, rest, positions)

    def words(self) -> list[int]:
        return instruction(self.opcode, *filter(None, (self.type, self.id)), *self.operands)

    def inputs(self) -> list[int]:
        return [self.operands[position] for position in self.id_positions]

    def rename(self, names: Mapping[int, int]) -> None:
        arguments = self.operands
        for position in self.id_positions:
            arguments[position] = names.get(arguments[position], arguments[position])

    def copy(self) -> "Instruction":
        return Instruction(self.opcode, self.type, self.id, self.operands[:], self.id_positions)

    def renamed(self, names: Mapping[int, int]) -> "Instruction":
        """A copy, whose result is renamed too."""
        twin = self.copy()
        twin.id = names.get(self.id, self.id)
        twin.rename(names)
        return twin

    def edges(self) -> list[tuple[int, int]]:
        """Of a phi: each value, and the block that it comes from."""
        return list(zip(self.operands[::2], self.operands[1::2], strict=True))

    def set_edges(self, edges: Sequence[tuple[int, int]]) -> None:
        self.operands = [word for edge in edges for word in edge]
        self.id_positions = range(len(self.operands))


class Block:
    __slots__ = ("id", "instructions")

    def __init__(self, label: int) -> None:
        self.id = label
        self.instructions: list[Instruction] = []

    def successors(self) -> list[int]:
        last = self.instructions[-1]
        if last.opcode == op.Branch:
            return [last.target_label]
        # The others start with the value that chooses.
        return list(dict.fromkeys(last.inputs()[1:])) if last.opcode in groups.BRANCHES else []

    def ordinary_successors(self) -> list[int]:
        """Without a way that is taken only after a fatal error."""
        last = self.instructions[-1]
        may_end = last.opcode == op.BranchConditional and tuple(last.branch_weights) == ENDS_THREAD
        return [last.true_label] if may_end else self.successors()

    def phis(self) -> list[Instruction]:
        return [each for each in self.instructions if each.opcode == op.Phi]

    def opening(self) -> Instruction:
        """The first instruction before which other code may stand."""
        fixed = [n for n, each in enumerate(self.instructions) if each.opcode in _FIXED_AT_TOP]
        return self.instructions[max(fixed, default=-1) + 1]


class Function:
    def __init__(self, head: Instruction) -> None:
        self.head = head
        self.parameters: list[Instruction] = []
        self.blocks: list[Block] = []

    @property
    def id(self) -> int:
        return self.head.id

    @classmethod
    def decode(cls, index: Index, start: int, end: int) -> "Function":
        words = index.words
        function = cls(Instruction.decode(words[start : index.end(start)], (4,)))
        current = function.parameters
        for at in index.instructions(index.end(start), end - 1):
            opcode = words[at] & 0xFFFF
            if opcode == op.Label:
                function.blocks.append(Block(index.view(at).id))
                current = function.blocks[-1].instructions
            elif function.blocks or opcode == op.FunctionParameter:
                offsets = operands.fixed_id_offsets(words[at])
                own = words[at : at + (words[at] >> 16)]
                current.append(Instruction.decode(own, offsets or index.id_offsets(at)))
        for block in function.blocks:
            # Line information may follow a block's last instruction.
            while block.instructions and block.instructions[-1].opcode in (op.Line, op.NoLine):
                block.instructions.pop()
            if not block.instructions:
                raise malformed(f"the block %{block.id} is empty")
        return function

    def words(self) -> list[int]:
        words = self.head.words()
        for parameter in self.parameters:
            words += parameter.words()
        for block in self.blocks:
            words += instruction(op.Label, block.id)
            for each in block.instructions:
                words += each.words()
        return words + instruction(op.FunctionEnd)

    def instructions(self, *opcodes: int) -> Iterator[Instruction]:
        """All of them in order, or just those with these opcodes."""
        for block in self.blocks:
            for each in block.instructions:
                if not opcodes or each.opcode in opcodes:
                    yield each

    def definitions(self) -> dict[int, Instruction]:
        return {each.id: each for each in (*self.parameters, *self.instructions()) if each.id}

    def uses(self) -> defaultdict[int, list[Instruction]]:
        """By id, the instructions that take it, once for each operand."""
        users = defaultdict(list)
        for each in self.instructions():
            for value in each.inputs():
                users[value].append(each)
        return users

    def rename(self, names: Mapping[int, int]) -> None:
        for each in self.instructions() if names else ():
            each.rename(names)

    def remove(self, doomed: set[Instruction]) -> None:
        for block in self.blocks if doomed else ():
            block.instructions = [each for each in block.instructions if each not in doomed]

    def drop_merge_hints(self) -> None:
        """A kernel needs none, and they would be wrong once a block is split."""
        self.remove(set(self.instructions(*groups.MERGE_HINTS)))
