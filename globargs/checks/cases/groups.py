"""Reductions, scans, votes and shuffles, over a block, the device's own subgroup or HIP's warp."""

import itertools
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from globargs.checks import types
from globargs.checks.answers import Answer, exactly, near
from globargs.checks.cases.atomics import Rule, as_signed
from globargs.checks.cases.shapes import scalars, vectors
from globargs.checks.code import Case, Code, Column, Setting
from globargs.checks.types import BOOL, F32, FLOATS, I32, INTEGERS, NUMBERS, Array, Type
from globargs.spirv.binary.enums import Scope

WARP = Setting((128,), (64,), ("SubgroupSize 32",))
# The last subgroup of the first is not full.
SETTINGS = {"work-group": Setting((152,), (76,)), "subgroup": Setting((128,), (64,)), "warp": WARP}
_MASK = I32.times(4)
_CLUSTER = 4
_ARITHMETIC: dict[str, tuple[tuple[Type, ...], Rule]] = {
    "IAdd": (INTEGERS, np.add),
    "FAdd": (FLOATS, np.add),
    "UMin": (INTEGERS, np.minimum),
    "UMax": (INTEGERS, np.maximum),
    "SMin": (INTEGERS, as_signed(np.minimum)),
    "SMax": (INTEGERS, as_signed(np.maximum)),
    "FMin": (FLOATS, np.minimum),
    "FMax": (FLOATS, np.maximum),
    "IMul": (INTEGERS, np.multiply),
    "FMul": (FLOATS, np.multiply),
    "BitwiseAnd": (INTEGERS, np.bitwise_and),
    "BitwiseOr": (INTEGERS, np.bitwise_or),
    "BitwiseXor": (INTEGERS, np.bitwise_xor),
    "LogicalAnd": ((BOOL,), np.logical_and),
    "LogicalOr": ((BOOL,), np.logical_or),
    "LogicalXor": ((BOOL,), np.logical_xor),
}
# From the own lane, the last operand and the width, the lane that is read.
_SHUFFLES: dict[str, Callable[[Array, Array, int], Array]] = {
    "GroupBroadcast": lambda lane, n, width: n,
    "GroupNonUniformBroadcast": lambda lane, n, width: n,
    "GroupNonUniformShuffle": lambda lane, n, width: n,
    "GroupNonUniformShuffleXor": lambda lane, n, width: lane ^ n,
    "GroupNonUniformShuffleUp": lambda lane, n, width: lane - n,
    "GroupNonUniformShuffleDown": lambda lane, n, width: lane + n,
    "GroupNonUniformRotateKHR": lambda lane, n, width: (lane + n) % width,
    "GroupNonUniformQuadBroadcast": lambda lane, n, width: lane & ~3 | n,
    "GroupNonUniformQuadSwap": lambda lane, n, width: lane ^ n + 1,
    "SubgroupShuffleINTEL": lambda lane, n, width: n,
    "SubgroupShuffleXorINTEL": lambda lane, n, width: lane ^ n,
    "SubgroupShuffleUpINTEL": lambda lane, n, width: (lane - n) % width,
    "SubgroupShuffleDownINTEL": lambda lane, n, width: (lane + n) % width,
}
_VOTES: dict[str, Callable[[Array], object]] = {
    "GroupAll": np.all,
    "GroupAny": np.any,
    "GroupNonUniformAll": np.all,
    "GroupNonUniformAny": np.any,
    "GroupNonUniformAllEqual": lambda votes: (votes == votes[0]).all(),
}
# By a part of an instruction's name. The first that fits counts.
_NEEDS = {
    "INTEL": ("SubgroupShuffleINTEL", "SPV_INTEL_subgroups"),
    "Quad": ("GroupNonUniformQuad", ""),
    "Rotate": ("GroupNonUniformRotateKHR", "SPV_KHR_subgroup_rotate"),
    "KHR": ("GroupUniformArithmeticKHR", "SPV_KHR_uniform_group_instructions"),
    **dict.fromkeys(("ShuffleUp", "ShuffleDown"), ("GroupNonUniformShuffleRelative", "")),
    "Shuffle": ("GroupNonUniformShuffle", ""),
    **dict.fromkeys(("Ballot", "UniformBroadcast"), ("GroupNonUniformBallot", "")),
    **dict.fromkeys(("UniformAll", "UniformAny", "Elect"), ("GroupNonUniformVote", "")),
    "NonUniform": ("GroupNonUniformArithmetic", ""),
    "Group": ("Groups", ""),
}
Writer = Callable[["Team", Type], None]


class Team:
    """The work-items that take part in an operation. The device says how wide a subgroup is."""

    def __init__(self, code: Code, name: str, span: str, is_divided: bool) -> None:
        self.code, self.name = code, name
        code.require(*next(needs for part, needs in _NEEDS.items() if part in name))
        code.require("Groups")
        code.cost = 4
        is_block = span == "work-group"
        self.scope = code.word(Scope.WORKGROUP if is_block else Scope.SUBGROUP)
        self.width = code.word(code.block) if is_block else code.built_in("SubgroupMaxSize", I32)
        self._widths = code.record(self.width)
        self.is_active = np.ones(code.items, bool)
        if is_divided:
            self.is_active = code.random.random(code.items) < 0.6

    def result(self, type_: Type, *operands: object) -> Column:
        code = self.code
        operands = operands if "INTEL" in self.name else (self.scope, *operands)
        if self.is_active.all():
            return code.record(code.op(self.name, type_, *operands))
        with code.when(code.given(BOOL, self.is_active[:, None], is_operand=False)):
            return code.record(code.op(self.name, type_, *operands))

    def expect(self, result: Column, rule: Callable[[Array, Array, int], object]) -> None:
        """`rule` gets one team's active rows, their lanes and the width. It may mask a value."""

        def answer(memory: bytes) -> Answer:
            code, width = self.code, max(int(self._widths.read(memory)[0, 0]), 1)
            block, place = np.divmod(np.arange(code.items), code.block)
            teams = block * code.block + place // width
            wanted = np.ma.array(
                np.zeros((code.items, result.type.lanes), result.type.dtype), mask=True
            )
            for team in np.unique(teams[self.is_active]):
                (rows,) = np.nonzero((teams == team) & self.is_active)
                wanted[rows] = rule(rows, place[rows, None] % width, width)
            free = np.ma.getmaskarray(wanted)
            if result.type.kind == "f":
                return near(wanted.filled(0), 0, free=free, signed_zero=False)
            return exactly(wanted.filled(0), free=free)

        self.code.expect_later(result, answer)


def cases() -> Iterator[Case]:
    for stem, (kinds, _) in _ARITHMETIC.items():
        is_core = stem.endswith(("Add", "Min", "Max"))
        for name in f"Group{stem}{'' if is_core else 'KHR'}", f"GroupNonUniform{stem}":
            yield from _each(name, kinds, partial(_reduction, stem), is_core)
    for name in _SHUFFLES:
        yield from _each(name, NUMBERS, _shuffle, True)
    yield from _each("GroupNonUniformBroadcastFirst", NUMBERS, _first)
    for name in _VOTES:
        yield from _each(name, NUMBERS if name.endswith("Equal") else (BOOL,), _vote)
    yield from _each("GroupNonUniformElect", (BOOL,), _elect)
    yield from _each("GroupNonUniformBallot", (BOOL,), _ballot)
    for name in "InverseBallot", "BallotBitExtract", "BallotBitCount":
        yield from _each(f"GroupNonUniform{name}", (I32,), _of_a_mask)
    for name in "BallotFindLSB", "BallotFindMSB":
        yield from _each(f"GroupNonUniform{name}", (I32,), _of_a_mask)
    for span in "subgroup", "warp":
        yield Case(f"OpControlBarrier in {span}", _barrier, SETTINGS[span])


def _each(
    name: str, kinds: tuple[Type, ...], write: Writer, has_vectors: bool = False
) -> Iterator[Case]:
    is_uniform = "NonUniform" not in name and "INTEL" not in name
    usual = [I32 if I32 in kinds else F32 if F32 in kinds else BOOL]
    for span, setting in SETTINGS.items():
        if is_uniform or span != "work-group":
            whole = partial(_write, name, span, False, write)
            yield from scalars(
                name, usual if span == "warp" else kinds, whole, f"in {span}", setting
            )
            if has_vectors and span != "warp":
                yield from vectors(name, usual, whole, f"in {span}", (2, 3), setting)
    if "NonUniform" in name and name not in _SHUFFLES:
        part = partial(_write, name, "subgroup", True, write)
        yield from scalars(name, usual, part, "in part of a subgroup", SETTINGS["subgroup"])


def _write(name: str, span: str, is_divided: bool, write: Writer, code: Code, type_: Type) -> None:
    write(Team(code, name, span, is_divided), type_)


def _terms(code: Code, stem: str, type_: Type) -> Array:
    """Such that the order does not matter, and that the result does not settle at once."""
    shape = (code.items, type_.lanes)
    is_rare = code.random.random(shape) < 0.05
    if type_.kind == "b":
        return ~is_rare if stem == "LogicalAnd" else is_rare
    if stem == "FMul":
        return np.asarray(code.random.choice([1, -1], shape) * (1 + is_rare), type_.dtype)
    if type_.kind == "f":
        return code.random.integers(-25, 26, shape).astype(type_.dtype)
    if stem in ("BitwiseAnd", "BitwiseOr"):
        bits = type_.dtype.type(1) << code.random.integers(0, type_.bits, shape).astype(type_.dtype)
        return np.asarray(~bits if stem == "BitwiseAnd" else bits)
    numbers = code.random.permutation(code.samples(type_)[0])
    return np.asarray(numbers | type_.dtype.type(stem == "IMul"))


def _identity(stem: str, type_: Type) -> float:
    top = 1 << type_.bits - 1
    return {
        **dict.fromkeys(("IMul", "FMul", "LogicalAnd"), 1),
        **dict.fromkeys(("UMin", "BitwiseAnd"), 2 * top - 1),
        "SMin": top - 1,
        "SMax": top,
        "FMin": np.inf,
        "FMax": -np.inf,
    }.get(stem, 0)


def _reduction(stem: str, team: Team, type_: Type) -> None:
    code, numbers = team.code, _terms(team.code, stem, type_)
    value = code.given(type_, numbers)

    def scan(rows: Array) -> Array:
        start = np.full(type_.lanes, _identity(stem, type_), numbers.dtype)
        return np.array([*itertools.accumulate(numbers[rows], _ARITHMETIC[stem][1], initial=start)])

    def clustered(rows: Array, lanes: Array, _: int) -> Array:
        clusters = lanes[:, 0] // _CLUSTER
        return np.array([scan(rows[clusters == own])[-1] for own in clusters])

    team.expect(team.result(type_, "Reduce", value), lambda rows, *_: scan(rows)[-1])
    team.expect(team.result(type_, "InclusiveScan", value), lambda rows, *_: scan(rows)[1:])
    team.expect(team.result(type_, "ExclusiveScan", value), lambda rows, *_: scan(rows)[:-1])
    if "NonUniform" in team.name and code.case.setting != WARP:
        code.require("GroupNonUniformClustered")
        team.expect(team.result(type_, "ClusteredReduce", value, code.word(_CLUSTER)), clustered)


def _shuffle(team: Team, type_: Type) -> None:
    code, name = team.code, team.name
    value, numbers = code.sample(type_)
    if name.endswith(("Shuffle", "ShuffleINTEL")):
        choice, choices = code.below(1 << 16)
        last = code.op("UMod", I32, choice, team.width)
    else:
        number = 2 if "Quad" in name else 3
        last, choices = code.word(number), np.full((code.items, 1), number)
    # These two read from a second value where the others would leave the subgroup.
    values = [value] * (2 if name.endswith(("UpINTEL", "DownINTEL")) else 1)

    def rule(rows: Array, lanes: Array, width: int) -> Array:
        source = _SHUFFLES[name](lanes, choices[rows] % width, width)[:, 0]
        found = np.ma.array(numbers[rows[source % len(rows)]])
        found[(source < 0) | (source >= len(rows))] = np.ma.masked
        return found

    team.expect(team.result(type_, *values, last), rule)


def _first(team: Team, type_: Type) -> None:
    value, numbers = team.code.sample(type_)
    team.expect(team.result(type_, value), lambda rows, *_: numbers[rows[0]])


def _vote(team: Team, type_: Type) -> None:
    """One work-item in the whole grid disagrees."""
    votes = np.full((team.code.items, 1), team.name.endswith("All"))
    votes[team.code.random.choice(np.flatnonzero(team.is_active))] ^= True
    result = team.result(BOOL, team.code.given(type_, votes))
    team.expect(result, lambda rows, *_: _VOTES[team.name](votes[rows]))


def _elect(team: Team, type_: Type) -> None:
    team.expect(team.result(type_), lambda _, lanes, __: lanes == lanes[0])


def _ballot(team: Team, type_: Type) -> None:
    vote, votes = team.code.sample(type_)

    def rule(rows: Array, lanes: Array, _: int) -> Array:
        bits = np.zeros(_MASK.size * 8, bool)
        bits[lanes] = votes[rows]
        return np.packbits(bits, bitorder="little").view(np.uint32)

    team.expect(team.result(_MASK, vote), rule)


def _of_a_mask(team: Team, type_: Type) -> None:
    """The bits past the subgroup's width are set at random, and must not count."""
    code, name = team.code, team.name
    bits = code.random.random(_MASK.size * 8) < 0.5
    bits[:3] = False, True, False
    mask = code.given(
        _MASK, np.tile(np.packbits(bits, bitorder="little").view(np.uint32), (code.items, 1))
    )
    if name.endswith("InverseBallot"):
        team.expect(team.result(BOOL, mask), lambda _, lanes, __: bits[lanes])
    elif name.endswith("Extract"):
        team.expect(team.result(BOOL, mask, code.hidden(I32, 3)), lambda *_: bits[3])
    elif name.endswith("Count"):
        counts = np.cumsum([0, *bits])
        team.expect(team.result(type_, "Reduce", mask), lambda _, __, width: counts[width])
        team.expect(
            team.result(type_, "InclusiveScan", mask), lambda _, lanes, __: counts[lanes + 1]
        )
        team.expect(team.result(type_, "ExclusiveScan", mask), lambda _, lanes, __: counts[lanes])
    else:
        end = 0 if name.endswith("LSB") else -1
        team.expect(team.result(type_, mask), lambda _, __, width: np.nonzero(bits[:width])[0][end])


def _barrier(code: Code) -> None:
    value, numbers = code.sample(I32)
    first = code.local(I32, code.block)
    code.do("Store", code.step(first, code.local_item), value)
    code.do(
        "ControlBarrier", code.word(Scope.SUBGROUP), code.word(Scope.SUBGROUP), code.word(0x108)
    )
    neighbour = code.op("BitwiseXor", types.I64, code.local_item, code.number(types.I64, 1))
    code.expect(
        code.op("Load", I32, code.step(first, neighbour)), numbers[np.arange(code.items) ^ 1]
    )
