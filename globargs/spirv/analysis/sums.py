"""An integer as a sum of other integers and a constant, wherever that is certain."""

from collections.abc import Mapping
from typing import NamedTuple

from globargs.spirv.analysis.arithmetic import signed
from globargs.spirv.analysis.symbols import Symbols
from globargs.spirv.analysis.types import Unsupported
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.enums import BuiltIn, Decoration
from globargs.spirv.ir.code import Instruction
from globargs.spirv.ir.program import Program

# Anything deeper counts as unknown.
_DEPTH = 12
_LARGEST_LOCAL_ID = 0xFFFF
_CONVERSIONS = (op.UConvert, op.SConvert)
_SHIFTS_RIGHT = (op.ShiftRightLogical, op.ShiftRightArithmetic)
_ARITHMETIC = (op.IAdd, op.ISub, op.IMul, op.ShiftLeftLogical, op.BitwiseOr)
_BOUNDED = (
    *(op.Select, op.IAdd, op.IMul, op.UMod, op.UDiv, op.BitwiseAnd, op.BitwiseOr, op.BitwiseXor),
    *(op.ShiftLeftLogical, *_SHIFTS_RIGHT),
)


class Term(NamedTuple):
    value: int
    is_signed: bool
    """How it is extended, if it is narrower than the sum."""


class Sum(NamedTuple):
    terms: Mapping[Term, int]
    """Each with its factor."""
    constant: int = 0

    def times(self, factor: int) -> "Sum":
        return Sum({term: own * factor for term, own in self.terms.items()}, self.constant * factor)

    def plus(self, other: "Sum") -> "Sum":
        terms = dict(self.terms)
        for term, factor in other.terms.items():
            terms[term] = terms.get(term, 0) + factor
        return Sum(terms, self.constant + other.constant)


class Bounds(NamedTuple):
    most: int
    """Taken as unsigned."""
    zeros: int = 0
    """How many of its lowest bits are."""


class Sums:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._bounds: dict[int, Bounds] = {}
        self._sums: dict[tuple[int, int, bool], Sum] = {}
        self._saturated = program.index.decorated(Decoration.SATURATED)
        self._cannot_wrap = {
            True: program.index.decorated(Decoration.NO_SIGNED_WRAP),
            False: program.index.decorated(Decoration.NO_UNSIGNED_WRAP),
        }

    def width(self, value: int) -> int:
        return self._program.bits(self._program.type_of(value))

    def is_resize(self, made: Instruction) -> bool:
        """Whether it only adds or cuts off high bits. A saturated conversion clamps."""
        if made.opcode not in _CONVERSIONS:
            return False
        return made.id not in self._saturated or self.width(made.operand) < self.width(made.id)

    def of(self, value: int, bits: int, is_signed: bool = True, depth: int = _DEPTH) -> Sum:
        """Has the same lowest `bits` bits as the value, once that is extended to as many."""
        key = value, bits, is_signed
        if key not in self._sums:
            number = self._program.number(value)
            if number is not None:
                width = self.width(value)
                found = Sum({}, signed(number, width) if is_signed else number % (1 << width))
            else:
                made = self._program.definition(value)
                parts = self._parts(made, bits, is_signed, depth - 1) if depth else None
                found = parts or Sum({Term(value, is_signed or self.width(value) >= bits): 1})
            self._sums[key] = found
        return self._sums[key]

    def offset(self, chain: Instruction) -> Sum | None:
        """The bytes that an access chain adds. None if they could depend on the driver."""
        program, outline = self._program, self._program.outline
        assert isinstance(outline, Symbols)
        types, held = outline.types, program.pointee(program.type_of(chain.base))
        has_strides = program.index.decorated(Decoration.ARRAY_STRIDE)
        if has_strides or not held or types.opcode(held) == op.TypeBool:
            return None
        total, bits = Sum({}), program.address_bits
        try:
            if chain.opcode in groups.ELEMENT_CHAINS:
                total = self.of(chain.element, bits).times(types.layout(held).size)
            for step in chain.indexes:
                if types.opcode(held) == op.TypeStruct:
                    held, start = types.member(held, program.number(step) or 0)
                    total = total.plus(Sum({}, start))
                else:
                    held, stride = types.member(held, 1)
                    total = total.plus(self.of(step, bits).times(stride))
        except Unsupported:
            return None
        return total

    def is_multiple(self, total: Sum, power_of_two: int) -> bool:
        parts = [factor << self.bounds(value).zeros for (value, _), factor in total.terms.items()]
        return not any(part % power_of_two for part in (total.constant, *parts))

    def _parts(self, made: Instruction, bits: int, is_signed: bool, depth: int) -> Sum | None:
        width, opcode = self.width(made.id), made.opcode
        is_extended = width < bits
        if self.is_resize(made):
            was_signed, is_widening = opcode == op.SConvert, self.width(made.operand) < width
            # Zeros cannot be put above copies of a sign, nor anything above what was cut off.
            is_same = not is_extended or (is_widening and (is_signed or not was_signed))
            return self.of(made.operand, bits, was_signed, depth) if is_same else None
        if opcode not in (*_ARITHMETIC, *_SHIFTS_RIGHT, op.BitwiseAnd):
            return None
        left, right = made.operands
        number = self._program.number(right)
        if opcode == op.BitwiseAnd:
            keeps_all = number is not None and not is_extended and not ~number % (1 << bits)
            return self.of(left, bits, is_signed, depth) if keeps_all else None
        if opcode in _SHIFTS_RIGHT:
            fits = number is not None and bits + number <= width
            return _shifted(self.of(left, width, is_signed, depth), number or 0) if fits else None
        if opcode == op.BitwiseOr and not self._is_disjoint(left, number):
            return None
        if is_extended and (number is None or not self._is_exact(made, is_signed)):
            return None
        first, second = (self.of(side, bits, is_signed, depth) for side in (left, right))
        found = _combined(opcode, first, second, width)
        # What is already worked out at this width is cheaper than its parts.
        is_scaled = opcode in (op.IMul, op.ShiftLeftLogical) and not is_extended
        return found if found and (found.constant or is_scaled or width > bits) else None

    def _is_disjoint(self, value: int, number: int | None) -> bool:
        """Then `or` adds, and carries nothing."""
        return (
            number is not None
            and number >> min(self.bounds(value).zeros, self.width(value) - 1) == 0
        )

    def _is_exact(self, made: Instruction, is_signed: bool) -> bool:
        if made.opcode == op.BitwiseOr or made.id in self._cannot_wrap[is_signed]:
            return True
        # A bound is known only for what does not wrap.
        values = (made.id, *made.operands)
        limit = self.width(made.id) - 1
        return made.opcode != op.ISub and not any(self.bounds(v).most >> limit for v in values)

    def most(self, total: Sum) -> int | None:
        """Of its terms alone, if they cannot be negative."""
        found = 0
        for (value, is_signed), factor in total.terms.items():
            most = self.bounds(value).most
            if factor < 0 or (is_signed and most >> self.width(value) - 1):
                return None
            found += factor * most
        return found

    def bounds(self, value: int, depth: int = _DEPTH) -> Bounds:
        if value not in self._bounds:
            width, number = self.width(value), self._program.number(value)
            ones = (1 << width) - 1
            if number is not None:
                found = Bounds(
                    number & ones, (number & -number).bit_length() - 1 if number else width
                )
            elif depth and width:
                found = self._bounds_of(self._program.definition(value), ones, depth - 1)
            else:
                found = Bounds(ones)
            self._bounds[value] = Bounds(min(found.most, ones), min(found.zeros, width))
        return self._bounds[value]

    def _bounds_of(self, made: Instruction, ones: int, depth: int) -> Bounds:
        """More than `ones` means that it may wrap."""
        opcode = made.opcode
        if self.is_resize(made):
            source = self.bounds(made.operand, depth)
            is_negative = opcode == op.SConvert and source.most >> self.width(made.operand) - 1
            return source._replace(most=ones) if is_negative else source
        if opcode in (op.CompositeExtract, op.VectorExtractDynamic):
            is_fixed = opcode == op.CompositeExtract
            vector = self._program.definition(made.composite if is_fixed else made.vector)
            built_in = vector.opcode == op.Load and self._program.index.built_ins.get(
                vector.pointer
            )
            return Bounds(_LARGEST_LOCAL_ID if built_in == BuiltIn.LOCAL_ID else ones)
        if opcode not in _BOUNDED:
            return Bounds(ones)
        *_, first, second = made.operands
        left, right = self.bounds(first, depth), self.bounds(second, depth)
        zeros = min(left.zeros, right.zeros)
        match opcode:
            case op.Select:
                return Bounds(max(left.most, right.most), zeros)
            case op.IAdd:
                return Bounds(left.most + right.most, zeros)
            case op.IMul:
                return Bounds(left.most * right.most, left.zeros + right.zeros)
            case op.BitwiseAnd:
                return Bounds(min(left.most, right.most), max(left.zeros, right.zeros))
            case op.BitwiseOr | op.BitwiseXor:
                return Bounds((1 << max(left.most, right.most).bit_length()) - 1, zeros)
        number = self._program.number(second)
        if opcode == op.UMod and number:
            return Bounds(number - 1)
        if opcode == op.UDiv and number:
            return Bounds(left.most // number)
        if number is None or number >= ones.bit_length():
            return Bounds(ones)
        if opcode == op.ShiftLeftLogical:
            return Bounds(left.most << number, left.zeros + number)
        most = left.most >> number if opcode == op.ShiftRightLogical else ones
        return Bounds(most, max(left.zeros - number, 0))


def _combined(opcode: int, left: Sum, right: Sum, width: int) -> Sum | None:
    if opcode in (op.IAdd, op.BitwiseOr, op.ISub):
        return left.plus(right.times(-1 if opcode == op.ISub else 1))
    if right.terms:
        return None
    if opcode == op.IMul:
        return left.times(right.constant)
    return left.times(1 << right.constant) if 0 <= right.constant < width else None


def _shifted(total: Sum, places: int) -> Sum | None:
    """To the right, if only zeros fall off."""
    if any(number % (1 << places) for number in (total.constant, *total.terms.values())):
        return None
    terms = {term: factor >> places for term, factor in total.terms.items()}
    return Sum(terms, total.constant >> places)
