"""Rewriting one copy of a function for the spaces that its pointers are in.

A generic pointer that is always local or always private, and never null, is *narrow*: it takes that
space's type. Any other is *wide*: it keeps its type, which in the end becomes a global pointer's.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial

from globargs.model.quirks import Quirk
from globargs.model.target import Obstacle, Target, Unrepairable
from globargs.spirv.analysis import pointers
from globargs.spirv.analysis.spaces import (
    GLOBAL,
    LOCAL,
    NULL,
    PRIVATE,
    STORAGE,
    Context,
    Inference,
    Result,
)
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.enums import Space
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.code import Function, Instruction
from globargs.spirv.ir.program import Program
from globargs.spirv.passes import atomics, idioms
from globargs.spirv.passes.generic_pointers import flags, tags
from globargs.support.names import show

_NARROW = (LOCAL, PRIVATE)
_BY_STORAGE: dict[int | None, int] = {storage: space for space, storage in STORAGE.items()}
_FENCES = {LOCAL: 0x100, GLOBAL: 0x200, PRIVATE: 0}


class Copy:
    def __init__(self, name: str, function: Function, result: Result) -> None:
        self.name = name
        self.function = function
        self.result = result
        self.generic: dict[int, int] = {}
        """Each of its values that was generic, with the type that it had."""

    def retype(self, program: Program) -> None:
        head, spaces = self.function.head, self.result.spaces
        for value, made in self.function.definitions().items():
            if program.space(made.type) == Space.GENERIC:
                self.generic[value] = made.type
                if spaces[value] in _NARROW:
                    made.type = program.in_space(made.type, STORAGE[spaces[value]])
        if program.space(head.type) == Space.GENERIC and self.result.returned in _NARROW:
            head.type = program.in_space(head.type, STORAGE[self.result.returned])
        types = [each.type for each in self.function.parameters]
        head.function_type = program.editor.type(op.TypeFunction, head.type, *types)


class Rewriter:
    def __init__(
        self,
        program: Program,
        target: Target,
        inference: Inference,
        copy: Copy,
        copies: Mapping[Context, Copy],
    ) -> None:
        self._loads_eagerly = Quirk.LOADS_EAGERLY in target.quirks
        self._program = program
        self._copy = copy
        self._copies = copies
        self._generic = copy.generic
        self._spaces = partial(inference.spaces_of, copy.result.spaces)
        self._code = Builder(program, copy.function)
        # These two look at instructions as they are before any is rewritten.
        self._origins = {
            each.id: base
            for each in copy.function.instructions(op.ConvertUToPtr, *groups.POINTER_CASTS)
            if (base := pointers.origin(program, each))
        }
        self._never_equal, self._compared_as_they_are = self._simple_comparisons()
        near = {value for value in self._generic if self._spaces(value) & (LOCAL | PRIVATE)}
        wide = {value for value in near if not self._is_narrow(value)}
        self._flags = flags.Flags(
            self._code, wide if program.address_bits == 64 else set(), self._spaces
        )

    def run(self) -> None:
        function = self._copy.function
        edges = defaultdict(list)
        ends = {block.id: block.instructions[-1] for block in function.blocks}
        for phi in function.instructions(op.Phi):
            for position, (_, label) in enumerate(phi.edges() if phi.id in self._generic else ()):
                edges[ends[label]].append((phi, 2 * position))

        def matters(each: Instruction) -> bool:
            is_involved = each.id in self._generic or any(map(self._was_generic, each.inputs()))
            is_special = (
                each in edges or each.opcode == op.FunctionCall or each in self._never_equal
            )
            return each.opcode != op.Phi and (is_involved or is_special)

        for each in self._code.visit(matters):
            for phi, position in edges.get(each, ()):
                phi.operands[position] = self._as_part_of(phi, phi.operands[position], phi.type)
            self._rewrite(each)

    def _was_generic(self, value: int) -> bool:
        program = self._program
        is_constant = value in program.index.declared or value in program.editor.declared
        return value in self._generic or (is_constant and program.space_of(value) == Space.GENERIC)

    def _is_narrow(self, value: int) -> bool:
        return value in self._generic and self._spaces(value) in _NARROW

    def _rewrite(self, each: Instruction) -> None:
        code, opcode = self._code, each.opcode
        if each in self._never_equal:
            truth = op.ConstantFalse if opcode in (op.IEqual, op.PtrEqual) else op.ConstantTrue
            code.define(each, self._program.constant(truth, code.boolean))
        elif opcode == op.FunctionCall and each.id in self._copy.result.callees:
            self._call(each)
        elif opcode == op.GenericCastToPtrExplicit:
            code.define(each, self._checked_cast(each.pointer, each.type))
        elif each.id in self._origins:
            code.define(each, self._as(self._origins[each.id], each.type))
        elif opcode == op.GenericPtrMemSemantics:
            fence = lambda space: code.editor.integer(32, _FENCES[space])  # noqa: E731
            code.define(each, self._by_space(each.pointer, fence))
        elif opcode in (op.ConvertPtrToU, op.Bitcast) and self._is_narrow(each.operand):
            self._to_integer(each)
        elif opcode not in (op.LifetimeStart, op.LifetimeStop):
            self._adapt_operands(each)

    def _adapt_operands(self, each: Instruction) -> None:
        accessed = [
            p for p in pointers.accessed(self._program, each) if self._was_generic(each.operands[p])
        ]
        for position in each.id_positions:
            value = each.operands[position]
            if position in accessed or not self._was_generic(value):
                continue
            wanted = self._generic.get(value) or self._program.type_of(value)
            if each.opcode == op.ReturnValue:
                wanted = self._copy.function.head.type
            elif self._is_narrow(each.id):
                wanted = self._program.in_space(wanted, STORAGE[self._spaces(each.id)])
            elif each.id in self._compared_as_they_are:
                continue
            each.operands[position] = self._as_part_of(each, value, wanted)
        if all(self._is_direct(each, each.operands[position]) for position in accessed):
            self._code.keep(each)
        else:
            self._code.define(each, self._access(each, accessed))

    def _is_direct(self, access: Instruction, pointer: int) -> bool:
        spaces = self._spaces(pointer)
        is_private_atomic = spaces == PRIVATE and access.opcode in groups.ATOMICS
        return not spaces & (LOCAL | PRIVATE) or (spaces in _NARROW and not is_private_atomic)

    def _call(self, call: Instruction) -> None:
        called = self._copies[self._copy.result.callees[call.id]]
        callee = called.function
        arguments = [
            self._as(value, parameter.type) if self._was_generic(value) else value
            for value, parameter in zip(call.arguments, callee.parameters, strict=True)
        ]
        call.operands = [callee.id, *arguments]
        if call.type == callee.head.type:
            self._code.keep(call)
        else:
            result = self._code.value(op.FunctionCall, callee.head.type, *call.operands)
            self._copy.result.spaces[result] = called.result.returned
            self._code.define(call, self._as(result, call.type))

    def _as_part_of(self, user: Instruction, pointer: int, type_id: int) -> int:
        if user.id in self._flags.pointers and self._is_narrow(pointer):
            return self._code.value(op.ConvertUToPtr, type_id, flags.offset(self._code, pointer))
        return self._as(pointer, type_id)

    def _as(self, pointer: int, type_id: int) -> int:
        """The same pointer with another type, whose space it is known to be in."""
        code, program = self._code, self._program
        given, wanted = program.space_of(pointer), program.space(type_id)
        spaces, wanted_space = self._spaces(pointer), _BY_STORAGE.get(wanted, GLOBAL)
        if not spaces & ~NULL:
            return program.constant(op.ConstantNull if spaces else op.Undef, type_id)
        if given == wanted or {given, wanted} == {Space.GLOBAL, Space.GENERIC}:
            return code.cast(op.Bitcast, type_id, pointer)
        bits = self._bits(pointer)
        result = code.value(op.ConvertUToPtr, type_id, tags.untagged(code, bits, wanted_space))
        if wanted_space == GLOBAL or not spaces & (NULL | GLOBAL):
            return result
        return code.select(code.equals(bits, 0), program.null(type_id), result)

    def _bits(self, pointer: int) -> int:
        """A pointer as the integer that its wide form is."""
        program = self._program
        space = _BY_STORAGE.get(program.space_of(pointer), GLOBAL)
        if program.address_bits < 64 and self._spaces(pointer) & (LOCAL | PRIVATE):
            name = self._copy.name
            cause = f"{show(name)} has a pointer whose space is known only at run time"
            raise Unrepairable(Obstacle(name, cause, "compile it for spirv64"))
        if space == GLOBAL:
            return self._code.address(pointer)
        return tags.tagged(
            self._code, pointer, space, may_be_null=bool(self._spaces(pointer) & NULL)
        )

    def _to_integer(self, cast: Instruction) -> None:
        code = self._code
        if cast.id in self._compared_as_they_are:
            code.keep(cast)
        else:
            resize = op.UConvert if cast.opcode == op.ConvertPtrToU else op.Bitcast
            code.define(cast, code.cast(resize, cast.type, self._bits(cast.operand)))

    def _checked_cast(self, pointer: int, type_id: int) -> int:
        """`to_global` and its kin."""
        program = self._program
        wanted, spaces = _BY_STORAGE[program.space(type_id)], self._spaces(pointer) & ~NULL
        if not spaces & wanted:
            return program.null(type_id)
        if spaces == wanted:
            return self._as(pointer, type_id)
        fits = tags.is_in(self._code, self._bits(pointer), wanted)
        return self._code.select(fits, self._as(pointer, type_id), program.null(type_id))

    def _by_space(self, pointer: int, build: Callable[[int], int]) -> int:
        """Builds something for each space that a pointer may be in, and branches on its tag."""
        code = self._code
        *tested, last = [s for s in (*_NARROW, GLOBAL) if self._spaces(pointer) & s] or [GLOBAL]
        bits = self._bits(pointer) if tested and pointer not in self._flags.pointers else 0

        def choose(position: int) -> int:
            if position == len(tested):
                return build(last)
            space = tested[position]
            is_there = tags.is_in(code, bits, space) if bits else self._flags.is_in(pointer, space)
            is_elsewhere = code.compute(op.LogicalNot, is_there)
            return code.branch(is_elsewhere, partial(choose, position + 1), partial(build, space))

        return choose(0)

    def _access(self, access: Instruction, positions: Sequence[int]) -> int:
        """Gives the result, or 0. `positions` are the pointers that are still to be resolved."""
        code, program = self._code, self._program
        if not positions:
            is_atomic = access.opcode in groups.ATOMICS
            if is_atomic and program.space_of(access.pointer) == Space.FUNCTION:
                return atomics.plain(code, access)
            single = access.copy()
            single.id = access.id and program.editor.new_id()
            code.keep(single)
            return single.id if program.has_value(single) else 0
        first, *others = positions

        def in_space(space: int) -> int:
            resolved = access.copy()
            resolved.operands[first] = self._resolved(access.operands[first], space)
            return self._access(resolved, others)

        return self._by_space(access.operands[first], in_space)

    def _resolved(self, pointer: int, space: int) -> int:
        code, program = self._code, self._program
        spaces = self._spaces(pointer)
        if spaces in _NARROW or not spaces & (LOCAL | PRIVATE):
            return pointer
        if space != GLOBAL and pointer in self._flags.pointers:
            address = flags.offset(code, pointer)
        else:
            address = tags.untagged(code, self._bits(pointer), space)
        if space == GLOBAL and self._loads_eagerly:
            address = idioms.per_lane(code, address)
        elif space == PRIVATE:
            address = idioms.hiding(code, address, code.address(self._anchor))
        type_id = program.in_space(program.type_of(pointer), STORAGE[space])
        return code.value(op.ConvertUToPtr, type_id, address)

    @cached_property
    def _anchor(self) -> int:
        """llvmpipe crashes on a private access if the optimiser has left it no private memory."""
        return self._code.variable(self._program.editor.integer_type(32))

    def _simple_comparisons(self) -> tuple[set[Instruction], set[int]]:
        """Tests of a narrow pointer against null; and what only compares two of the same space."""
        program, function = self._program, self._copy.function
        never_equal, alike = set(), set()
        for each in function.instructions(op.IEqual, op.INotEqual, op.PtrEqual, op.PtrNotEqual):
            left, right = sorted(
                pointers.compared(program, each), key=self._is_narrow, reverse=True
            )
            if self._is_narrow(left) and pointers.is_null(program, right):
                never_equal.add(each)
            elif self._is_narrow(right) and self._spaces(left) == self._spaces(right):
                alike.add(each)
        uses = function.uses() if alike else {}
        while mixed := {
            each
            for each in alike
            if each.opcode in (op.IEqual, op.INotEqual)
            and not all(
                u in alike or u in never_equal for side in each.operands for u in uses[side]
            )
        }:
            alike -= mixed
        return never_equal, {
            value
            for each in alike
            for value in (each.operands if each.opcode in (op.IEqual, op.INotEqual) else [each.id])
        }
