"""A pointer that a function chooses and uses up by itself needs no tag.

It keeps the plain address, and a flag beside it says which memory that is in. In
`*(c ? shared : global)` the flag is `c` itself.
"""

from collections.abc import Callable, Sequence

from globargs.spirv.analysis import pointers
from globargs.spirv.analysis.spaces import LOCAL, PRIVATE
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.search import reachable
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.code import Instruction

_NARROW = (LOCAL, PRIVATE)
# All that a driver may use. On PoCL these are addresses of the host.
_ADDRESS_BITS = (1 << 62) - 1
_CHOICES = (op.Phi, op.Select)
_STEPS = (op.Bitcast, op.CopyObject, *groups.TYPED_CHAINS)


class Flags:
    def __init__(self, code: Builder, wide: set[int], spaces: Callable[[int], int]) -> None:
        """Adds the flags to the function. `wide` are the pointers that would need a tag."""
        self._code = code
        self._spaces = spaces
        self.pointers = self._untagged(wide) if wide else set()
        self._flags: dict[tuple[int, int], int] = {}
        """By pointer and space, whether it is there."""
        if self.pointers:
            self._add()

    def is_in(self, pointer: int, space: int) -> int:
        """For the local and the private space."""
        if (pointer, space) in self._flags:
            return self._flags[pointer, space]
        truth = op.ConstantTrue if self._spaces(pointer) == space else op.ConstantFalse
        return self._code.program.constant(truth, self._code.boolean)

    def _untagged(self, wide: set[int]) -> set[int]:
        """One pointer that has or needs a tag passes that on to all that it is mixed with."""
        program, uses = self._code.program, self._code.function.uses()

        def is_tagged(value: int) -> bool:
            made = program.definition(value)
            if made.opcode not in (*_CHOICES, *_STEPS):
                return True
            is_known = all(
                source in wide or self._spaces(source) in _NARROW or self._is_far(source)
                for source in _sources(made)
            )
            is_step = made.opcode in _STEPS
            if not is_known or (is_step and made.base not in wide):
                return True
            return not all(is_passed(user) or is_access(user, value) for user in uses[value])

        def is_passed(user: Instruction) -> bool:
            return user.id in wide and user.opcode in (*_CHOICES, *_STEPS)

        def is_access(user: Instruction, value: int) -> bool:
            places = pointers.accessed(program, user)
            return all(p in places for p in user.id_positions if user.operands[p] == value)

        def mixed_with(value: int) -> set[int]:
            users = [user.id for user in uses[value] if is_passed(user)]
            return wide.intersection([*users, *_sources(program.definition(value))])

        return wide - reachable([value for value in wide if is_tagged(value)], mixed_with)

    def _is_far(self, pointer: int) -> bool:
        return not self._spaces(pointer) & (LOCAL | PRIVATE)

    def _add(self) -> None:
        code = self._code
        made = [each for each in code.function.instructions() if each.id in self.pointers]
        for each in made:
            for space in _NARROW:
                if each.opcode in _CHOICES and self._spaces(each.id) & space:
                    self._flags[each.id, space] = code.editor.new_id()
                elif each.opcode in _STEPS:
                    # Blocks are in order, so its base has come before it.
                    self._flags[each.id, space] = self.is_in(each.base, space)
        for each in code.visit({each for each in made if each.opcode in _CHOICES}.__contains__):
            code.keep(each)
            for space in _NARROW:
                if self._spaces(each.id) & space:
                    flag = each.copy()
                    flag.type, flag.id = code.boolean, self._flags[each.id, space]
                    flag.rename({source: self.is_in(source, space) for source in _sources(each)})
                    code.keep(flag)


def _sources(each: Instruction) -> Sequence[int]:
    if each.opcode == op.Phi:
        return [value for value, _ in each.edges()]
    if each.opcode == op.Select:
        return [each.object_1, each.object_2]
    return [each.base] if each.opcode in _STEPS else []


def offset(code: Builder, pointer: int) -> int:
    """Of a local or private address. Without the mask Mesa would join two casts, and crash."""
    address = code.address(pointer)
    return code.compute(op.BitwiseAnd, address, code.like(address, _ADDRESS_BITS))
