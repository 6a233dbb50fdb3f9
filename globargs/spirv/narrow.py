"""Makes accesses through generic pointers use global space, where they provably reach a global."""

from collections import defaultdict
from collections.abc import Iterator

from globargs.spirv import op
from globargs.spirv.editor import instruction
from globargs.spirv.enums import Space
from globargs.spirv.expand import Context

_ATOMICS = (
    op.AtomicLoad,
    *range(op.AtomicExchange, op.AtomicXor + 1),
    op.AtomicFlagTestAndSet,
    op.AtomicFMinEXT,
    op.AtomicFMaxEXT,
    op.AtomicFAddEXT,
)
# By operand offset, the instructions that take a pointer to any space there.
_ACCESSES = {
    1: (op.Store, op.AtomicStore, op.AtomicFlagClear, op.CopyMemory, op.CopyMemorySized),
    2: (op.CopyMemory, op.CopyMemorySized),
    3: (op.Load, *_ATOMICS),
}
# The same for OpenCL.std: vload and vstore, and the functions with a second result, like frexp.
_STANDARD_ACCESSES = {
    **dict.fromkeys((171, 173, 174, 179, 30, 31, 41, 45, 58), 6),
    **dict.fromkeys((172, 175, 176, 177, 178, 180, 181, 52), 7),
}


def narrow(context: Context) -> None:
    if context.global_pointers and context.symbols.index.find(
        op.PtrCastToGeneric, op.SpecConstantOp
    ):
        _Narrower(context).run()


class _Narrower:
    """A generic value takes a global type in place. If something needs it to stay generic, it
    becomes a cast of a new global value instead, and only the accesses move to that."""

    def __init__(self, context: Context) -> None:
        self._index = context.symbols.index
        self._editor = context.editor
        self._words = context.editor.words
        self._pointers = context.symbols.types.pointers
        self._known = context.global_pointers
        spaces = {type_id: space for type_id, (space, _) in self._pointers.items()}
        self._generic_types = {t for t, space in spaces.items() if space == Space.GENERIC}
        self._types = {t for t, space in spaces.items() if space in (Space.GENERIC, Space.GLOBAL)}

    def run(self) -> None:
        words, known = self._words, self._known
        steps = self._derived()
        generic = {
            result for result, (at, _) in steps.items() if words[at + 1] in self._generic_types
        }
        # A global-space step keeps its operands, except for a cast back from generic.
        changed = {
            result: step
            for result, step in steps.items()
            if result in generic or words[step[0]] & 0xFFFF in op.POINTER_CASTS
        }
        accesses = [p for p in self._accesses() if words[p] in generic or words[p] in known]
        operands = [position for _, positions in changed.values() for position in positions]
        needed = self._needed_elsewhere(generic, changed, accesses + operands)
        for result, (at, positions) in steps.items():
            if result in generic:
                self._retype(result, at, positions, result in needed)
            else:
                if result in changed:
                    self._cast_in_place(at, known[words[at + 3]][1], words[at + 1])
                known[result] = result, words[at + 1]
        for position in accesses + operands:
            words[position] = known.get(words[position], (words[position],))[0]

    def _derived(self) -> dict[int, tuple[int, range]]:
        """By result, each instruction that can only give a converted global's address, and the
        positions of the pointers that it takes."""
        words, types, removed = self._words, self._types, self._editor.removed
        reached = set(self._known)
        steps = {}
        merges = []
        for at in self._index.code(*op.POINTER_STEPS, op.Phi, op.Select):
            if words[at + 1] not in types:
                continue
            opcode = words[at] & 0xFFFF
            if opcode == op.Phi or opcode == op.Select:
                end = at + (words[at] >> 16)
                positions = range(at + 3, end, 2) if opcode == op.Phi else range(at + 4, end)
                if reached.isdisjoint(map(words.__getitem__, positions)):
                    continue
                merges.append(words[at + 2])
            else:
                base = at + 3 if opcode < op.FIRST_VENDOR else at + 4
                if words[base] not in reached or at in removed:
                    continue
                positions = range(base, base + 1)
            reached.add(words[at + 2])
            steps[words[at + 2]] = at, positions
        # A loop's pointer is assumed to be global, until one of its inputs turns out not to be.
        failed = [m for m in merges if not reached.issuperset(map(words.__getitem__, steps[m][1]))]
        users = defaultdict(list)
        for result, (_, positions) in steps.items() if failed else ():
            for position in positions:
                users[words[position]].append(result)
        while failed:
            if steps.pop(result := failed.pop(), None):
                failed += users[result]
        return steps

    def _accesses(self) -> Iterator[int]:
        index, words = self._index, self._words
        for offset, opcodes in _ACCESSES.items():
            for opcode in opcodes:
                yield from map(offset.__add__, index.code(opcode))
        for at in index.code(op.ExtInst):
            offset = _STANDARD_ACCESSES.get(words[at + 4], words[at] >> 16)
            if offset < words[at] >> 16 and index.extended_sets.get(words[at + 3]) == "OpenCL.std":
                yield at + offset

    def _needed_elsewhere(
        self, generic: set[int], steps: dict[int, tuple[int, range]], understood: list[int]
    ) -> set[int]:
        """A literal that equals an id counts too, which costs no more than an unused cast."""
        if not generic:
            return set()
        rest = self._words[:]
        for position in understood:
            rest[position] = 0
        for at, _ in steps.values():
            rest[at + 2] = 0
        return generic.intersection(memoryview(rest)[self._index.code_start :])

    def _retype(self, result: int, at: int, positions: range, needed: bool) -> None:
        editor, words, known = self._editor, self._words, self._known
        generic_type = words[at + 1]
        global_type = editor.pointer_type(Space.GLOBAL, self._pointers[generic_type][1])
        opcode = words[at] & 0xFFFF
        if opcode in op.POINTER_CASTS:
            source, source_type = known[words[positions[0]]]
            if source_type == global_type:
                known[result] = source, global_type
                if needed:
                    words[at] = words[at] & 0xFFFF0000 | op.PtrCastToGeneric
                else:
                    editor.remove(at)
                    editor.forgotten.add(result)
                return
            self._cast_in_place(at, source_type, global_type)
        words[at + 1] = global_type
        if needed:
            words[at + 2] = editor.new_id()
            cast = instruction(op.PtrCastToGeneric, generic_type, result, words[at + 2])
            editor.insert(self._after(at), cast)
        known[result] = words[at + 2], global_type

    def _cast_in_place(self, at: int, source_type: int, type_id: int) -> None:
        head = self._words[at]
        self._words[at] = head & 0xFFFF0000 | (
            op.CopyObject if source_type == type_id else op.Bitcast
        )
        if head >> 16 > 4:
            self._editor.resize(at, (head >> 16) - 4, ())

    def _after(self, at: int) -> int:
        """The first place after an instruction where another may go."""
        index = self._index
        position = index.end(at)
        if index.opcode(at) == op.Phi:
            while index.opcode(at) in (op.Phi, op.Line, op.NoLine) or index.is_debug(at):
                if index.opcode(at) == op.Phi:
                    position = index.end(at)
                at = index.end(at)
        return position
