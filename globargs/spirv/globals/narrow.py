"""Makes accesses through generic pointers use global space, where they provably reach a global.

A generic value takes a global type in place. If something needs it to stay generic, it becomes a
cast of a new global value instead, and only the accesses move to that.
"""

from globargs.spirv.binary import groups, op
from globargs.spirv.binary.editor import instruction
from globargs.spirv.binary.enums import Space
from globargs.spirv.binary.outline import Body
from globargs.spirv.binary.search import Search
from globargs.spirv.globals.expand import Context

_ATOMICS = (
    op.AtomicLoad,
    *range(op.AtomicExchange, op.AtomicXor + 1),
    op.AtomicFlagTestAndSet,
    op.AtomicFMinEXT,
    op.AtomicFMaxEXT,
    op.AtomicFAddEXT,
)
# By opcode, the operands that may point into any space.
_ACCESSES = {
    **dict.fromkeys((op.Store, op.AtomicStore, op.AtomicFlagClear), (1,)),
    **dict.fromkeys((op.CopyMemory, op.CopyMemorySized), (1, 2)),
    **dict.fromkeys((op.Load, *_ATOMICS), (3,)),
}
# The same for OpenCL.std: vload and vstore, and the functions with a second result, like frexp.
_STANDARD_ACCESSES = {
    **dict.fromkeys((171, 173, 174, 179, 30, 31, 41, 45, 58), 6),
    **dict.fromkeys((172, 175, 176, 177, 178, 180, 181, 52), 7),
}
_MERGES = (op.Phi, op.Select)
# By opcode, the operands from which a pointer result is derived.
_SOURCES = {
    **{opcode: range(base, base + 1) for opcode, base in groups.BASE_OFFSETS.items()},
    op.Phi: range(3, 1 << 16, 2),
    op.Select: range(4, 6),
}

Use = tuple[int, int]
"""An instruction, and the position of one of its operands."""


class Narrower:
    def __init__(self, context: Context) -> None:
        self._index = context.symbols.index
        self._editor = context.editor
        self._words = context.editor.words
        self._pointers = context.symbols.types.pointers
        self._known = context.global_pointers
        wanted = (Space.GLOBAL, Space.GENERIC)
        self._types = {t for t, (space, _) in self._pointers.items() if space in wanted}
        self._global_types = {t: t for t in self._types if self._pointers[t][0] == Space.GLOBAL}

    def narrow(self, body: Body, uses: list[Use]) -> None:
        """`uses` are the operands that have just been given a converted global's address."""
        words, known = self._words, self._known
        steps = self._derive(body, uses)
        for at, position in uses:
            twin = known[words[position]][0]
            if twin != words[position] and self._takes_global(at, position, steps):
                words[position] = twin
        for at, users in steps.items():
            result, type_id = words[at + 2], words[at + 1]
            global_type = self._global_types.get(type_id) or self._global_type(type_id)
            movable = []
            for user, position in users:
                if global_type == type_id or self._takes_global(user, position, steps):
                    movable.append(position)
            twin = self._retype(at, global_type, needed=len(movable) < len(users))
            known[twin] = twin, global_type
            if twin != result:
                for position in movable:
                    words[position] = twin

    def _derive(self, body: Body, uses: list[Use]) -> dict[int, list[Use]]:
        """The instructions that can only give a converted global's address, each with its uses."""
        words, types, removed = self._words, self._types, self._editor.removed
        search = Search(self._index, body.label, body.end)
        steps: dict[int, list[Use]] = {}
        merges = []
        pending = uses[:]
        while pending:
            at, position = pending.pop()
            opcode = words[at] & 0xFFFF
            is_step = opcode in _SOURCES and position - at in _SOURCES[opcode]
            if is_step and words[at + 1] in types and at not in steps and at not in removed:
                steps[at] = search.uses(at)
                pending += steps[at]
                if opcode in _MERGES:
                    merges.append(at)
        if merges:
            self._drop_mixed(steps, merges)
        return steps

    def _drop_mixed(self, steps: dict[int, list[Use]], merges: list[int]) -> None:
        """A loop's pointer is assumed to be global, until one of its inputs turns out not to be."""
        words = self._words
        derived = {words[at + 2] for at in steps}
        failed = []
        for at in merges:
            offsets = _SOURCES[words[at] & 0xFFFF]
            inputs = words[at + offsets.start : self._index.end(at) : offsets.step]
            if not all(value in derived or value in self._known for value in inputs):
                failed.append(at)
        while failed:
            failed += [user for user, _ in steps.pop(failed.pop(), ())]

    def _takes_global(self, at: int, position: int, steps: dict[int, list[Use]]) -> bool:
        words = self._index.words
        opcode = words[at] & 0xFFFF
        if at in steps:
            return position - at in _SOURCES[opcode]
        if opcode == op.ExtInst and self._index.extended_sets.get(words[at + 3]) == "OpenCL.std":
            return _STANDARD_ACCESSES.get(words[at + 4]) == position - at
        return position - at in _ACCESSES.get(opcode, ())

    def _global_type(self, type_id: int) -> int:
        pointee = self._pointers[type_id][1]
        self._global_types[type_id] = self._editor.pointer_type(Space.GLOBAL, pointee)
        return self._global_types[type_id]

    def _retype(self, at: int, global_type: int, needed: bool) -> int:
        """Returns the value in global space. If `needed`, the old result stays as it was too."""
        editor, words = self._editor, self._words
        head, type_id, result, source = words[at : at + 4]
        if head & 0xFFFF in groups.POINTER_CASTS:
            same = self._known[source][1] == global_type
            if same and needed:
                words[at] = head & 0xFFFF0000 | op.PtrCastToGeneric
                return source
            if same and type_id != global_type:
                editor.remove(at)
                editor.forgotten.add(result)
                return source
            words[at] = head & 0xFFFF0000 | (op.CopyObject if same else op.Bitcast)
            if head >> 16 > 4:
                editor.resize(at, (head >> 16) - 4, [])
        words[at + 1] = global_type
        if needed:
            words[at + 2] = editor.new_id()
            cast = instruction(op.PtrCastToGeneric, type_id, result, words[at + 2])
            editor.insert(self._after(at), cast)
        return words[at + 2]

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
