"""`fmod`, `remainder` and `remquo` are exact in C. Mesa subtracts a rounded product.

This is long division of the mantissas as integers, several bits at a time.
"""

from functools import partial

from globargs.model.target import Target
from globargs.spirv.analysis import pointers
from globargs.spirv.binary import op, std
from globargs.spirv.binary.named import Operands
from globargs.spirv.ir.builder import Builder, replace_each
from globargs.spirv.ir.code import Instruction
from globargs.spirv.ir.numbers import Number
from globargs.spirv.ir.program import Program

SUMMARY = "computes fmod, remainder and remquo exactly"

_STANDARD = (std.fmod, std.remainder, std.remquo)
_FRACTION_BITS = {16: 10, 32: 23, 64: 52}
# A float estimates this many bits of a quotient to within one, however badly it divides.
_STEP = 16
_QUOTIENT_MASK = 0x7F


def run(program: Program, target: Target) -> bool:
    index = program.index
    calls = index.where(Operands.instruction, _STANDARD, index.code(op.ExtInst))
    wanted = index.by_id(sorted([*calls, *index.code(op.FRem, op.FMod)]))

    def is_wanted(each: Instruction) -> bool:
        return each.id in wanted and (
            each.opcode != op.ExtInst or pointers.is_standard(program, each)
        )

    return replace_each(program, program.functions_at(wanted.values()), is_wanted, _build)


def _build(code: Builder, each: Instruction) -> int:
    if each.opcode != op.ExtInst:
        build = _modulo if each.opcode == op.FMod else _fmod
        return code.by_component(each.type, partial(build, code), each.operand_1, each.operand_2)
    x, y, *places = each.arguments
    if each.instruction == std.fmod:
        return code.by_component(each.type, partial(_fmod, code), x, y)
    pairs = zip(code.components(x), code.components(y), strict=True)
    results = [_Division(code, *pair).to_nearest() for pair in pairs]
    for place in places:
        held = code.editor.integer_type(32)
        held = code.editor.type(op.TypeVector, held, len(results)) if len(results) > 1 else held
        code.do(op.Store, place, code.assemble(held, [quotient for _, quotient in results]))
    return code.assemble(each.type, [remainder for remainder, _ in results])


def _fmod(code: Builder, x: int, y: int) -> int:
    return _Division(code, x, y).towards_zero()


def _modulo(code: Builder, x: int, y: int) -> int:
    """It has the sign of y."""
    rest, type_id = _fmod(code, x, y), code.program.type_of(x)
    signed_like_y = code.standard(std.copysign, type_id, rest, y)
    differs = code.compare(op.FOrdNotEqual, rest, signed_like_y)
    return code.select(differs, code.compute(op.FAdd, rest, y), signed_like_y)


class _Division:
    """Of the magnitudes. The divisor gets an extra bit, so that half of it is an integer too."""

    def __init__(self, code: Builder, x: int, y: int) -> None:
        self._code = code
        self._type = code.program.type_of(x)
        self._bits = code.program.bits(self._type)
        self._word = max(self._bits, 32)
        self._fraction = _FRACTION_BITS[self._bits]
        sign = 1 << self._bits - 1
        infinity = sign - (1 << self._fraction)
        self._nan = infinity | 1 << self._fraction - 1
        self._x, self._y = self._as_integer(x), self._as_integer(y)
        x_size, y_size = self._x & sign - 1, self._y & sign - 1
        self._sign, self._sign_bit = self._x & sign, sign
        self._is_nan = (x_size >= infinity) | (y_size > infinity) | y_size.equals(0)

        dividend, x_exponent = self._split(x_size)
        divisor, y_exponent = self._split(y_size)
        self._divisor, self._exponent = divisor << 1, y_exponent - 1
        places = x_exponent - self._exponent
        self._stays = (places < 0) | x_size.equals(0) | y_size.equals(infinity)
        places = (self._is_nan | self._stays).choose(places.like(0), places)
        self._rest, self._quotient = self._divide(dividend, places)

    def towards_zero(self) -> int:
        return self._joined(self._rest, self._sign)

    def to_nearest(self) -> tuple[int, int]:
        """The remainder, and the low bits of the quotient with its sign."""
        is_odd = (self._quotient & 1).resized(self._word)
        rounds_up = (self._rest << 1) + is_odd > self._divisor
        rest = rounds_up.choose(self._divisor - self._rest, self._rest)
        sign = rounds_up.choose(self._sign ^ self._sign_bit, self._sign)
        quotient = rounds_up.choose(self._quotient + 1, self._quotient) & _QUOTIENT_MASK
        quotient = ((self._x ^ self._y) & self._sign_bit).equals(0).choose(quotient, -quotient)
        quotient = (~(self._is_nan | self._stays)).choose(quotient, 0)
        return self._joined(rest, sign), quotient.id

    def _as_integer(self, value: int) -> Number:
        bits = self._code.value(op.Bitcast, self._code.editor.integer_type(self._bits), value)
        return Number(self._code, bits).resized(self._word)

    def _room(self, mantissa: Number) -> Number:
        """How far its top bit is below that of a normal number's."""
        return mantissa.leading_zeros().resized(32) - (self._word - 1 - self._fraction)

    def _split(self, size: Number) -> tuple[Number, Number]:
        """A mantissa with its top bit set, even for a subnormal number, and the exponent."""
        exponent = (size >> self._fraction).resized(32).at_least(1)
        mantissa = size - ((exponent - 1).resized(self._word) << self._fraction)
        room = self._room(mantissa)
        return mantissa << room, exponent - room

    def _divide(self, dividend: Number, places: Number) -> tuple[Number, Number]:
        """The rest and the quotient of `dividend << places`."""
        code, divisor = self._code, self._divisor
        single = code.editor.type(op.TypeFloat, 32)

        def roughly(number: Number) -> int:
            top = number >> max(self._fraction - 28, 0)
            return code.value(op.ConvertUToF, single, top.resized(32).id)

        inverse = code.standard(std.native_recip, single, roughly(divisor))

        def turn(*carried: int) -> tuple[int, int, int, int]:
            rest, quotient, left = (Number(code, each) for each in carried)
            step = left.at_most(_STEP)
            scale = code.value(op.ConvertUToF, single, (step.like(1) << step).id)
            ratio = code.compute(op.FMul, code.compute(op.FMul, roughly(rest), scale), inverse)
            digit = Number(code, code.value(op.ConvertFToU, code.editor.integer_type(32), ratio))
            # Both terms may overflow, but their difference is small.
            rest = (rest << step) - digit.resized(self._word) * divisor
            is_over, is_under = rest < 0, rest >= divisor
            rest = is_over.choose(rest + divisor, is_under.choose(rest - divisor, rest))
            digit = is_over.choose(digit - 1, is_under.choose(digit + 1, digit))
            left -= step
            return rest.id, ((quotient << step) + digit).id, left.id, (left > 0).id

        rest, quotient, _ = code.repeat_with([dividend.id, places.like(0).id, places.id], turn)
        return Number(code, rest), Number(code, quotient)

    def _joined(self, rest: Number, sign: Number) -> int:
        shift = self._room(rest).at_most(self._exponent - 1)
        mantissa = rest << shift.at_least(0) >> (-shift).at_least(0)
        exponent = (self._exponent - 1 - shift).resized(self._word)
        bits = (rest > 0).choose((exponent << self._fraction) + mantissa, 0) | sign
        bits = self._is_nan.choose(bits.like(self._nan), self._stays.choose(self._x, bits))
        return self._code.value(op.Bitcast, self._type, bits.resized(self._bits).id)
