"""Evaluating constants, and side-effect-free instructions, to numbers, addresses and bytes."""

import struct
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from globargs.model import reasons, tables
from globargs.model.facts import Image, Reason
from globargs.model.image import MAX_NULLS, TOO_MANY_NULLS, ImageBuilder
from globargs.spirv.analysis.arithmetic import Address, Scalar, compute
from globargs.spirv.analysis.chains import Chains, Operation
from globargs.spirv.analysis.types import Layout, Types, Unsupported
from globargs.spirv.binary import groups, op, operands
from globargs.spirv.binary.enums import Decoration, Space
from globargs.spirv.binary.index import Index
from globargs.spirv.binary.named import Operands

MAX_DATA_BYTES = 1 << 28
"""For all of a module's initial values, zeros aside. Constants can share parts, so a small module
can describe any amount."""

_NULL = Address(0, 0)
"""A null local or private pointer in memory."""
_DISPATCH = tables.DISPATCH_PREFIX.encode()
_LARGEST_DENSE_ZEROS = 256
# Roughly what Python needs to hold one.
_BYTES_PER_PART = 48
_BYTES_PER_PIECE = 256
_BOOLEANS = {
    op.ConstantFalse: 0,
    op.ConstantTrue: 1,
    op.SpecConstantFalse: 0,
    op.SpecConstantTrue: 1,
}
_LEAVES = (op.Constant, op.SpecConstant, op.ConstantNull, op.Undef, *_BOOLEANS, *groups.VARIABLES)


class Sparse(NamedTuple):
    """An aggregate that has long stretches of zeros, or addresses, as (offset, piece) pairs."""

    pieces: list[tuple[int, bytes | Address]]


Value = Scalar | bytes | Sparse


class Evaluator:
    def __init__(self, index: Index) -> None:
        self._index = index
        self.types = Types(index, self.integer)
        self.chains = Chains(index, self.types, self)
        self.values: dict[int, Value | Reason] = {}
        """By id. A caller may preset what it knows, such as the value of a parameter or a load."""
        self._room = MAX_DATA_BYTES

    def definition(self, result: int) -> int:
        """Where a constant, a variable or a function's value is defined."""
        at = self._index.declared.get(result) or self._local_definitions.get(result)
        if at is None:
            raise Unsupported("a value that is not defined as a constant")
        return at

    @cached_property
    def _local_definitions(self) -> dict[int, int]:
        index = self._index
        opcodes = [opcode for opcode in index.by_opcode if operands.result_offset(opcode) == 2]
        return index.by_id(at for opcode in opcodes for at in index.code(opcode))

    def type_of(self, result: int) -> int:
        return self._index.type_at(self.definition(result))

    def operation(self, result: int) -> Operation:
        index, at = self._index, self.definition(result)
        opcode, inputs = index.opcode(at), index.parts(at)
        if opcode == op.SpecConstantOp:
            opcode = inputs.pop(0)
        return Operation(opcode, index.type_at(at), inputs, at < index.code_start)

    def integer(self, result: int) -> int:
        value = self.value(result)
        if not isinstance(value, int):
            raise Unsupported("an index or a length that is not a number")
        return value

    def value(self, root: int) -> Value:
        pending = [root]
        opened = set()
        while pending:
            result = pending[-1]
            if result in self.values:
                pending.pop()
                continue
            try:
                operation = self.operation(result)
                if (numbers := self._array_of_numbers(operation)) is not None:
                    self.values[result] = numbers
                    continue
                missing = [part for part in self._inputs(operation) if part not in self.values]
                if missing and result in opened:
                    raise Unsupported("a constant that is defined by itself")
                opened.add(result)
                pending += missing
                if not missing:
                    self.values[result] = self._evaluate(result, operation)
            except Unsupported as problem:
                self.values[result] = problem.reason
        found = self.values[root]
        if isinstance(found, Reason):
            raise Unsupported(found)
        return found

    def image(self, result: int, names: dict[int, str], held: int = 0) -> Image:
        """The bytes of a value in a variable of the type `held`, if that is not its own.

        `names` has the variables whose address it may hold.
        """
        builder = ImageBuilder()
        for offset, piece in self._pieces(self._stored(result, held)):
            if isinstance(piece, bytes):
                self._spend(len(piece))
                builder.write(offset, piece)
            elif piece == _NULL:
                builder.nulls.append(offset)
            elif piece.target in names:
                builder.relocate(offset, names[piece.target], piece.addend)
            else:
                raise Unsupported("the address of a variable outside global and constant space")
        return builder.finish()

    def _inputs(self, operation: Operation) -> Sequence[int]:
        """What has to be evaluated first."""
        opcode, inputs = operation.opcode, operation.operands
        if opcode in _LEAVES:
            return ()
        if opcode in groups.COMPOSITES:
            return list(set(inputs))
        if opcode in (op.CompositeExtract, op.GenericCastToPtrExplicit):
            return [operation.composite if opcode == op.CompositeExtract else operation.pointer]
        if opcode in groups.UNTYPED_CHAINS:
            return [operation.base, *operation.after(Operands.base)]
        if opcode in groups.POINTER_STEPS or op.UConvert <= opcode <= op.Not:
            return inputs
        raise Unsupported(f"a constant made with opcode {opcode}")

    def _array_of_numbers(self, operation: Operation) -> bytes | None:
        """A short cut for what most data is: an array whose every element is an OpConstant."""
        is_composite = operation.opcode == op.ConstantComposite
        if not is_composite or self.types.opcode(operation.type) != op.TypeArray:
            return None
        data, declared, parts = self._index.data, self._index.declared, operation.operands
        layout = self.types.layout(operation.type)
        size = self.types.layout(layout.members[0]).size
        if len(parts) != layout.length or size > 8:
            return None
        heading = struct.pack("<HHI", op.Constant, 3 + (size + 3) // 4, layout.members[0])
        starts = {part: 4 * declared.get(part, 0) for part in set(parts)}
        numbers = {
            p: data[i + 12 : i + 12 + size]
            for p, i in starts.items()
            if data.startswith(heading, i)
        }
        if len(numbers) < len(starts):
            return None
        self._spend(layout.size)
        return b"".join(map(numbers.__getitem__, parts))

    def _evaluate(self, result: int, operation: Operation) -> Value:
        opcode, type_id = operation.opcode, operation.type
        if opcode in _LEAVES:
            return self._leaf(result, operation)
        if opcode in groups.COMPOSITES:
            return self._composite(operation)
        if opcode == op.CompositeExtract:
            return self._extract(operation.composite, operation.indexes)
        if opcode == op.Select:
            condition, chosen, otherwise = operation.operands
            return self.value(chosen if self.integer(condition) else otherwise)
        bits, pointer_bits = self.types.bits(type_id), 8 * self.types.pointer_size
        if opcode in groups.TYPED_CHAINS or opcode in groups.UNTYPED_CHAINS:
            chain = self.chains.read(operation)
            step = self.chains.offset(chain, opcode in groups.ELEMENT_CHAINS)
            address = compute(op.IAdd, [self._scalar(chain.base), step], bits, bits, pointer_bits)
            if operation.is_constant:
                self.chains.check_inside(chain, address)
            return address
        first, *_ = operation.operands
        if opcode == op.ConvertPtrToU:
            self.chains.check_unambiguous(first)
        if opcode == op.Bitcast and not (bits and self.types.bits(self.type_of(first))):
            data = self._stored(first)
            sizes = {self.types.layout(each).size for each in (type_id, self.type_of(first))}
            # llvm-spirv 19 declares an array of pointers twice, and casts one to the other.
            if len(sizes) == 1 and self.types.opcode(type_id) == op.TypeArray:
                return data
            if not isinstance(data, bytes) or len(sizes) > 1:
                raise Unsupported("a cast of a vector that holds an address")
            return int.from_bytes(data, "little") if bits else data
        scalars = [self._scalar(operand) for operand in self._inputs(operation)]
        if not bits:
            raise Unsupported("a constant expression on vectors")
        return compute(opcode, scalars, self.types.bits(self.type_of(first)), bits, pointer_bits)

    def _scalar(self, result: int) -> Scalar:
        value = self.value(result)
        if not isinstance(value, int | Address):
            raise Unsupported("a constant expression on vectors")
        return value

    def _leaf(self, result: int, operation: Operation) -> Value:
        opcode, type_id, literal = operation.opcode, operation.type, operation.operands
        if opcode in groups.VARIABLES:
            return Address(result, 0)
        if result in self._index.decorated(Decoration.SPEC_ID):
            raise Unsupported(reasons.SPECIALISED)
        if opcode in _BOOLEANS:
            return _BOOLEANS[opcode]
        if bits := self.types.bits(type_id):
            return sum(word << 32 * i for i, word in enumerate(literal[:2])) & (1 << bits) - 1
        size = self.types.layout(type_id).size
        if opcode == op.ConstantNull and type_id in self._holding_nulls:
            return Sparse([(offset, _NULL) for offset in self._nulls(type_id)])
        return bytes(size) if size <= _LARGEST_DENSE_ZEROS else Sparse([])

    @cached_property
    def _holding_nulls(self) -> set[int]:
        """The types that are or hold a local or private pointer, other than to a function."""
        index, spaces = self._index, {Space.LOCAL, Space.FUNCTION}
        if _DISPATCH in index.data:
            spaces.remove(Space.FUNCTION)
        return self.types.holding(spaces)

    def _nulls(self, whole: int) -> Iterator[int]:
        pending, count = [(whole, 0)], 0
        while pending:
            type_id, offset = pending.pop()
            length = self.types.layout(type_id).length
            if (count := count + length) > MAX_NULLS:
                raise Unsupported(TOO_MANY_NULLS)
            if type_id in self.types.pointers:
                yield offset
            members = (self.types.member(type_id, position) for position in range(length))
            pending += [(m, offset + at) for m, at in members if m in self._holding_nulls]

    def _is_null(self, result: int) -> bool:
        while (operation := self.operation(result)).opcode in groups.POINTER_CASTS:
            result = operation.base
        return operation.opcode == op.ConstantNull

    def _extract(self, composite: int, positions: Sequence[int]) -> Value:
        for position in positions:
            operation = self.operation(composite)
            if operation.opcode not in groups.COMPOSITES or position >= len(operation.operands):
                raise Unsupported("a part of a computed aggregate")
            composite = operation.operands[position]
        return self.value(composite)

    def _stored(self, result: int, place: int = 0) -> bytes | Address | Sparse:
        """A value as it is in memory. The back end fills a pointer's `place` with an integer."""
        size = self.types.layout(self.type_of(result)).size
        value = self.value(result)
        may_be_null = value == 0 and (place or self.type_of(result)) in self._holding_nulls
        if may_be_null and self._is_null(result):
            return _NULL
        return value.to_bytes(size, "little") if isinstance(value, int) else value

    def _composite(self, operation: Operation) -> Value:
        layout, parts = self.types.layout(operation.type), operation.operands
        if operation.opcode in groups.REPLICATED:
            self._spend(_BYTES_PER_PART * layout.length)
            parts = [operation.value] * layout.length
        if len(parts) != layout.length or not self._parts_fit(parts, operation.type):
            raise Unsupported("an aggregate whose parts do not match its type")
        places = [*layout.members] * (layout.length if layout.offsets is None else 1)
        return self._joined(layout, list(zip(parts, places, strict=True)))

    def _joined(self, layout: Layout, parts: list[tuple[int, int]]) -> Value:
        stored = {part: self._stored(*part) for part in set(parts)}
        dense = {part: data for part, data in stored.items() if isinstance(data, bytes)}
        if len(dense) == len(stored):
            if layout.size > _LARGEST_DENSE_ZEROS and not any(map(any, dense.values())):
                return Sparse([])
            self._spend(layout.size)
            if layout.offsets is None:
                return b"".join(map(dense.__getitem__, parts)).ljust(layout.size, b"\0")
            data = bytearray(layout.size)
            for offset, part in zip(layout.offsets, parts, strict=True):
                data[offset : offset + len(dense[part])] = dense[part]
            return bytes(data)
        pieces = {part: self._pieces(value) for part, value in stored.items()}
        self._spend(_BYTES_PER_PIECE * sum(len(pieces[part]) for part in parts))
        stride = layout.size and self.types.layout(layout.members[0]).size
        offsets = layout.offsets or [stride * position for position in range(len(parts))]
        placed = zip(offsets, parts, strict=True)
        return Sparse([(start + o, piece) for start, part in placed for o, piece in pieces[part]])

    def _parts_fit(self, parts: Sequence[int], type_id: int) -> bool:
        """By size only, because producers are careless about the types of pointers."""
        layout = self.types.layout
        members = layout(type_id).members
        if layout(type_id).offsets is None:
            pairs = {(self.type_of(part), member) for part in set(parts) for member in members}
        else:
            pairs = set(zip(map(self.type_of, parts), members, strict=True))
        return all(layout(given).size == layout(wanted).size for given, wanted in pairs)

    @staticmethod
    def _pieces(stored: bytes | Address | Sparse) -> list[tuple[int, bytes | Address]]:
        if isinstance(stored, Sparse):
            return stored.pieces
        return [] if isinstance(stored, bytes) and not any(stored) else [(0, stored)]

    def _spend(self, size: int) -> None:
        if size > self._room:
            raise Unsupported(
                Reason(
                    f"the module's initial values take more than {MAX_DATA_BYTES >> 20} MiB",
                    "start it as zeros, and write it from the host",
                )
            )
        self._room -= size
