"""Reading access chains as they were meant. In a constant, each producer has its own habits."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from globargs.spirv.analysis.arithmetic import Address, Scalar, signed
from globargs.spirv.analysis.types import Types, Unsupported
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.index import Index
from globargs.spirv.binary.named import Operands

_AMBIGUOUS = "an offset that may count either bytes or elements"


class Operation(Operands):
    """An instruction, or the one inside an OpSpecConstantOp."""

    def __init__(self, opcode: int, type_id: int, inputs: Sequence[int], is_constant: bool) -> None:
        self.opcode, self.type, self.operands = opcode, type_id, inputs
        self.is_constant = is_constant


class Chain(NamedTuple):
    """An access chain as it was meant. A type of 0 stands for bytes."""

    base: int
    source: int
    """What the base is taken to point at."""
    indices: Sequence[int]
    reached: int = 0


class Constants(Protocol):
    def integer(self, result: int) -> int: ...
    def operation(self, result: int) -> Operation: ...
    def type_of(self, result: int) -> int: ...


class Chains:
    def __init__(self, index: Index, types: Types, constants: Constants) -> None:
        self._index = index
        self._types = types
        self._constants = constants

    def read(self, operation: Operation) -> Chain:
        """Reads an access chain, even one whose result type does not follow from its base."""
        if operation.opcode in groups.UNTYPED_CHAINS:
            source, base, *indices = operation.operands
            if operation.is_constant and self._steps_over_whole(base, source, indices):
                # llvm-spirv 22 keeps the variable's type for an offset in bytes.
                if self._constants.integer(indices[0]) == 1:
                    raise Unsupported(_AMBIGUOUS)
                return Chain(base, 0, indices)
            return Chain(base, source, indices)
        base, *indices = operation.operands
        wanted = self._types.pointee(operation.type)
        declared = self._types.pointee(self._constants.type_of(base))
        stepping = operation.opcode in groups.ELEMENT_CHAINS
        inner = operation.indexes
        reached = self._walk(declared, inner)
        pointers = self._types.pointers
        follows = reached != 0 and (
            reached == wanted or (reached in pointers and wanted in pointers)
        )
        if stepping and operation.is_constant:
            if self._is_byte_offset(Chain(base, declared, indices, wanted), follows):
                return Chain(base, 0, inner)
            # Two whole variables further on is nowhere, so the back end meant bytes.
            is_whole = follows and self._steps_over_whole(base, declared, indices)
            if is_whole and self._constants.integer(indices[0]) > 1:
                return Chain(base, 0, indices)
        if follows:
            return Chain(base, declared, indices, reached)
        # In a constant, llvm-spirv 19 leaves out the cast that the base needs, gives a cast to
        # generic space a byte pointer's type, and may give the result that type too.
        if stepping and not inner and wanted:
            return Chain(base, wanted, indices, wanted)
        before = self._constants.operation(base)
        if not reached and before.opcode == op.PtrCastToGeneric:
            declared = self._types.pointee(self._constants.type_of(before.pointer))
            reached = self._walk(declared, inner)
        if reached and (
            reached == wanted or self._types.is_byte(wanted) or {reached, wanted} <= pointers.keys()
        ):
            return Chain(base, declared, indices, reached)
        raise Unsupported("an access chain whose types contradict each other")

    def _is_byte_offset(self, typed: Chain, follows: bool) -> bool:
        """LLVM's own back end writes `base + bytes` with the indices (32-bit null, bytes)."""
        indices, types = typed.indices, self._types
        if len(indices) != 2 or self._constants.operation(indices[0]).opcode != op.ConstantNull:
            return False
        null_bits, bits = (types.bits(self._constants.type_of(each)) for each in indices)
        if not follows:
            return null_bits < bits or types.is_byte(typed.reached)
        # LLVM numbers a struct's members in 32 bits, so a wider index names none of them.
        is_wide = null_bits < bits and types.is_byte(typed.reached)
        return is_wide and self.offset(typed, stepping=True) != self._constants.integer(indices[1])

    def _counts_variables(self, chain: Chain) -> bool:
        """Whether it seems to count whole copies of the variable that it starts at."""
        base = chain.base
        while (made := self._constants.operation(base)).opcode in groups.POINTER_CASTS:
            base = made.base
        is_variable = made.opcode in groups.VARIABLES
        return len(chain.indices) == 1 and is_variable and chain.source == self._types.held(made)

    def _steps_over_whole(self, base: int, source: int, indices: Sequence[int]) -> bool:
        """The same for an aggregate, by a number that could be an offset into it."""
        if not self._counts_variables(Chain(base, source, indices)):
            return False
        size, _, members, *_ = self._types.layout(source)
        return bool(members) and size > 1 and 0 < self._constants.integer(indices[0]) <= size

    def check_inside(self, chain: Chain, address: Scalar) -> None:
        """A producer's chains cannot all be read by the rules, and this shows a misreading."""
        if chain.source and not self._counts_variables(chain):
            return
        if isinstance(address, Address) and address.target in self._index.declared:
            variable = self._constants.operation(address.target)
            if not 0 <= address.addend <= self._types.layout(self._types.held(variable)).size:
                raise Unsupported("an offset that falls outside its variable")

    def check_unambiguous(self, pointer: int) -> None:
        """In an integer, the back end writes 1 byte as others write 1 whole variable."""
        operation = self._constants.operation(pointer)
        if operation.opcode in groups.ELEMENT_CHAINS and operation.opcode in groups.TYPED_CHAINS:
            base, source, indices, _ = self.read(operation)
            if source and self._steps_over_whole(base, source, indices):
                raise Unsupported(_AMBIGUOUS)

    def _walk(self, type_id: int, indices: Sequence[int]) -> int:
        """The type that `indices` lead to, or 0 if they do not fit."""
        for position in indices:
            members = self._types.members(self._index.definition(type_id)) if type_id else ()
            is_struct = members and self._types.opcode(type_id) == op.TypeStruct
            chosen = self._constants.integer(position) if is_struct else 0
            if chosen >= len(members):
                return 0
            type_id = members[chosen]
        return type_id

    def offset(self, chain: Chain, stepping: bool) -> int:
        numbers = [
            signed(self._constants.integer(i), self._types.bits(self._constants.type_of(i)))
            for i in chain.indices
        ]
        type_id, total = chain.source, 0
        if stepping:
            total = numbers.pop(0) * (self._types.layout(type_id).size if type_id else 1)
        for number in numbers:
            type_id, offset = self._types.member(type_id, number)
            total += offset
        return total
