"""HIP's number types: their bytes, their rounding, and the values that the sweep tries."""

import math
import struct
from fractions import Fraction
from typing import NamedTuple

ROUNDINGS = {"rn": round, "rd": math.floor, "ru": math.ceil, "rz": math.trunc}


class Integer(NamedTuple):
    size: int
    is_signed: bool

    @property
    def least(self):
        return -(1 << 8 * self.size - 1) if self.is_signed else 0

    @property
    def most(self):
        return self.least + (1 << 8 * self.size) - 1

    def wrap(self, value):
        return (int(value) - self.least) % (1 << 8 * self.size) + self.least

    def pack(self, value):
        return value.to_bytes(self.size, "little", signed=self.is_signed)

    def unpack(self, data):
        return int.from_bytes(data[: self.size], "little", signed=self.is_signed)

    def edges(self):
        return [self.wrap(each) for each in (0, 1, -1, 2, 31, 32, 33, 64, self.least, self.most)]

    def sample(self, random):
        bits = random.choice([4, 6, 12, 16, 26, 8 * self.size, 8 * self.size])
        return self.wrap(random.getrandbits(bits) * random.choice([1, 1, -1]))


class Real(NamedTuple):
    size: int
    digits: int
    """Binary digits of precision."""
    top: int
    """The largest exponent."""
    code: str
    """For `struct`. A bfloat16 is the upper half of a float."""

    @property
    def tiny(self):
        """The smallest normal number."""
        return 2.0 ** (1 - self.top)

    @property
    def is_flushed(self):
        """rusticl takes subnormal floats for zero. So the sweep passes it none."""
        return self.code == "f"

    @property
    def most(self):
        return (2 - 2.0 ** (1 - self.digits)) * 2.0**self.top

    def pack(self, value):
        return struct.pack(self.code, value)[-self.size :]

    def unpack(self, data):
        padded = data[: self.size].rjust(struct.calcsize(self.code), b"\0")
        return struct.unpack(self.code, padded)[0]

    def step(self, size):
        """The distance between neighbours at a Fraction: one unit in the last place."""
        size = max(abs(size), Fraction(self.tiny))
        exponent = size.numerator.bit_length() - size.denominator.bit_length()
        exponent -= size < Fraction(2) ** exponent
        return Fraction(2) ** (exponent + 1 - self.digits)

    def round(self, value, rounding="rn"):
        """The float that an exact value of any type rounds to."""
        if value != value or value in (0, math.inf, -math.inf):
            return float(value)
        exact = Fraction(*value.as_integer_ratio())
        step, sign = self.step(exact), 1.0 if exact > 0 else -1.0
        rounded = abs(ROUNDINGS[rounding](exact / step) * step)
        if rounded <= self.most:
            return sign * float(rounded)
        overflows = rounding in ("rn", "ru" if sign > 0 else "rd")
        return sign * (math.inf if overflows else self.most)

    def edges(self):
        sizes = (0.0, 0.5, 1.0, 1.5, 2.0, 2.5, math.inf, self.most, self.tiny)
        sizes += () if self.is_flushed else (self.tiny / 4,)
        return [math.nan, *sizes, *(-each for each in sizes)]

    def sample(self, random):
        reach = random.choice([0, 0, 2, 2, 4, 4, 6, random.randint(-12, 66)])
        if random.random() < 0.1:
            reach = random.randint(-self.top, self.top)
        value = self.round(random.uniform(-0.6, 1) * 2.0 ** min(reach, self.top))
        return self.tiny if self.is_flushed and abs(value) < self.tiny else value


class Pair(NamedTuple):
    part: Real

    def pack(self, value):
        return b"".join(map(self.part.pack, value))

    def unpack(self, data):
        return self.part.unpack(data), self.part.unpack(data[self.part.size :])

    def edges(self):
        edges = self.part.edges()
        return [*zip(edges, edges, strict=True), *zip(edges, reversed(edges), strict=True)]

    def sample(self, random):
        return self.part.sample(random), self.part.sample(random)


HALF, BFLOAT = Real(2, 11, 15, "e"), Real(2, 8, 127, "f")
FLOAT, DOUBLE = Real(4, 24, 127, "f"), Real(8, 53, 1023, "d")
_SIZES = {"char": 1, "short": 2, "int": 4, "long": 8, "long long": 8}
BY_NAME = {
    **{name: Integer(size, True) for name, size in _SIZES.items()},
    **{f"unsigned {name}": Integer(size, False) for name, size in _SIZES.items()},
    "bool": Integer(1, False),
    "float": FLOAT,
    "double": DOUBLE,
    "__half": HALF,
    "__hip_bfloat16": BFLOAT,
    "__half2": Pair(HALF),
    "__hip_bfloat162": Pair(BFLOAT),
    **dict.fromkeys(["float2", "hipComplex", "hipFloatComplex"], Pair(FLOAT)),
    "hipDoubleComplex": Pair(DOUBLE),
}
