"""Makes accesses through generic pointers use global space, where they provably reach a global."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain

from globargs.spirv import op
from globargs.spirv.editor import instruction
from globargs.spirv.enums import Space
from globargs.spirv.expand import Context
from globargs.spirv.literals import base_offset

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
_MERGES = (op.Phi, op.Select)
_ACCOUNTED_FOR = {
    *op.NUMERIC,
    *op.POINTER_STEPS,
    *_MERGES,
    *chain(*_ACCESSES.values()),
    *(op.Function, op.FunctionParameter, op.FunctionEnd, op.Label, op.Line, op.Return),
    *(op.Branch, op.BranchConditional),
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
        self._global_types = {t: t for t, space in spaces.items() if space == Space.GLOBAL}
        self._types = {*self._generic_types, *self._global_types}

    def run(self) -> None:
        words, known, generic_types = self._words, self._known, self._generic_types
        steps, others = self._derived()
        needed = self._needed_as_they_are(others)
        merged: list[int] = []
        for result, at in steps.items():
            opcode, type_id = words[at] & 0xFFFF, words[at + 1]
            if opcode in _MERGES:
                merged += self._merged(at)
            elif opcode in op.POINTER_CASTS:
                words[at + 3], source_type = known[words[at + 3]]
                if type_id in generic_types and source_type == self._global_type(type_id):
                    self._bypass(at, source_type, result in needed)
                    continue
                self._cast_in_place(at, source_type, self._global_type(type_id))
            else:
                base = at + base_offset(opcode)
                words[base] = known[words[base]][0]
            if type_id in generic_types:
                words[at + 1] = self._global_type(type_id)
                if result in needed:
                    words[at + 2] = self._editor.new_id()
                    cast = instruction(op.PtrCastToGeneric, type_id, result, words[at + 2])
                    self._editor.insert(self._after(at), cast)
            known[result] = words[at + 2], words[at + 1]
        moved = {value: twin for value, (twin, _) in known.items() if twin != value}
        for position in chain(merged, *self._accesses()):
            if words[position] in moved:
                words[position] = moved[words[position]]

    def _derived(self) -> tuple[dict[int, int], list[int]]:
        """By result, the instructions that can only give a converted global's address; and the
        others of their kinds that may take one."""
        words, types, removed = self._words, self._types, self._editor.removed
        reached = set(self._known)
        steps = {}
        merges, others = [], []
        for at in self._index.code(*op.POINTER_STEPS, *_MERGES):
            opcode = words[at] & 0xFFFF
            if opcode in _MERGES:
                if words[at + 1] not in types:
                    continue
                if reached.isdisjoint(map(words.__getitem__, self._merged(at))):
                    others.append(at)
                    continue
                merges.append(at)
            elif words[at + 3 if opcode < op.FIRST_VENDOR else at + 4] not in reached:
                continue
            elif words[at + 1] not in types or at in removed:
                others.append(at)
                continue
            result = words[at + 2]
            reached.add(result)
            steps[result] = at
        # A loop's pointer is assumed to be global, until one of its inputs turns out not to be.
        failed = [at for at in merges if any(words[p] not in reached for p in self._merged(at))]
        users = defaultdict(list)
        for at in steps.values() if failed else ():
            for operand in self._words[at + 3 : self._index.end(at)]:
                users[operand].append(at)
        while failed:
            if steps.pop(result := words[(at := failed.pop()) + 2], None):
                others.append(at)
                failed += users[result]
        return steps, others

    def _merged(self, at: int) -> range:
        """The positions of the values that a phi or a select chooses from."""
        end = self._index.end(at)
        return range(at + 3, end, 2) if self._words[at] & 0xFFFF == op.Phi else range(at + 4, end)

    def _accesses(self) -> Iterator[Iterable[int]]:
        index = self._index
        for offset, opcodes in _ACCESSES.items():
            for opcode in opcodes:
                yield map(offset.__add__, index.code(opcode))
        yield filter(None, map(self._standard_access, index.code(op.ExtInst)))

    def _standard_access(self, at: int) -> int | None:
        words = self._words
        offset = _STANDARD_ACCESSES.get(words[at + 4], words[at] >> 16)
        if (
            offset < words[at] >> 16
            and self._index.extended_sets.get(words[at + 3]) == "OpenCL.std"
        ):
            return at + offset
        return None

    def _needed_as_they_are(self, others: list[int]) -> set[int]:
        """Every word that may name a pointer, other than to access memory through it.

        A literal that equals an id counts too, which costs no more than an unused cast.
        """
        index, words = self._index, self._words
        needed = {words[at + 2] for at in index.code(op.Store)}
        for at in index.code(op.AtomicStore, *_ATOMICS):
            needed.update(words[at + 4 : index.end(at)])
        rest = index.by_opcode.keys() - _ACCOUNTED_FOR
        for at in chain(others, *map(index.code, rest)):
            access = words[at] & 0xFFFF == op.ExtInst and self._standard_access(at)
            needed.update(words[at + 1 : access or at + (index.words[at] >> 16)])
        return needed

    def _global_type(self, type_id: int) -> int:
        if type_id not in self._global_types:
            self._global_types[type_id] = self._editor.pointer_type(
                Space.GLOBAL, self._pointers[type_id][1]
            )
        return self._global_types[type_id]

    def _bypass(self, at: int, source_type: int, needed: bool) -> None:
        """For a cast that changes nothing but the space."""
        words = self._words
        self._known[words[at + 2]] = words[at + 3], source_type
        if needed:
            words[at] = words[at] & 0xFFFF0000 | op.PtrCastToGeneric
        else:
            self._editor.remove(at)
            self._editor.forgotten.add(words[at + 2])

    def _cast_in_place(self, at: int, source_type: int, type_id: int) -> None:
        head = self._words[at]
        self._words[at] = head & 0xFFFF0000 | (
            op.CopyObject if source_type == type_id else op.Bitcast
        )
        if head >> 16 > 4:
            self._editor.resize(at, (head >> 16) - 4, [])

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
