"""Atomic operations, on a place of each work-item's own and on places that all fight over."""

import functools
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from globargs.checks import types
from globargs.checks.cases.memory import WRITABLE, Place
from globargs.checks.cases.shapes import scalars
from globargs.checks.code import Case, Code, Setting, Value
from globargs.checks.types import BOOL, F32, FLOATS, I32, I64, INTEGERS, NUMBERS, Array, Type
from globargs.spirv.binary.enums import Scope

Rule = Callable[[Array, Array], Array]
SCOPES = {
    "system": Scope.CROSS_DEVICE,
    "device": Scope.DEVICE,
    "work-group": Scope.WORKGROUP,
    "subgroup": Scope.SUBGROUP,
    "work-item": 4,
}
_RELAXED, _ACQUIRE, _RELEASE, _BOTH, _SEQUENTIAL = 0, 0x302, 0x304, 0x308, 0x310
_SHARED_PLACES = 4


def as_signed(rule: Rule) -> Rule:
    return lambda a, b: rule(types.signed(a), types.signed(b)).view(a.dtype)


_UPDATES: dict[str, Rule] = {
    "AtomicIAdd": np.add,
    "AtomicISub": np.subtract,
    "AtomicIIncrement": lambda a, _: a + np.ones_like(a),
    "AtomicIDecrement": lambda a, _: a - np.ones_like(a),
    "AtomicUMin": np.minimum,
    "AtomicUMax": np.maximum,
    "AtomicSMin": as_signed(np.minimum),
    "AtomicSMax": as_signed(np.maximum),
    "AtomicAnd": np.bitwise_and,
    "AtomicOr": np.bitwise_or,
    "AtomicXor": np.bitwise_xor,
    "AtomicFAddEXT": np.add,
    "AtomicFMinEXT": np.minimum,
    "AtomicFMaxEXT": np.maximum,
}
Writer = Callable[[str, str, Code, Type], None]


def cases() -> Iterator[Case]:
    writers: list[tuple[str, tuple[Type, ...], Writer]] = [
        *(
            (name, FLOATS if "EXT" in name else INTEGERS, partial(_update, name))
            for name in _UPDATES
        ),
        ("AtomicExchange", NUMBERS, _exchange),
        ("AtomicLoad", NUMBERS, _load_and_store),
        ("AtomicCompareExchange", INTEGERS, partial(_compare_exchange, "AtomicCompareExchange")),
        ("AtomicFlagTestAndSet", (I32,), _flag),
    ]
    for name, kinds, write in writers:
        for space in WRITABLE:
            yield from scalars(name, kinds, partial(write, space, "device"), f"in {space}")
        for scope in [each for each in SCOPES if each != "device"]:
            usual = [I32 if I32 in kinds else F32]
            yield from scalars(name, usual, partial(write, "global", scope), f"across {scope}")
    weak = "AtomicCompareExchangeWeak"
    for space in WRITABLE:
        write_weak = partial(_compare_exchange, weak, space, "device")
        yield from scalars(weak, INTEGERS, write_weak, f"in {space}", Setting(version=3))
    for scope in SCOPES:
        yield Case(f"OpMemoryBarrier across {scope}", partial(_fence, scope))
    for scope in "system", "device", "work-group":
        yield Case(f"OpControlBarrier across {scope}", partial(_barrier, scope))


def _prepare(code: Code, type_: Type, name: str = "") -> None:
    if type_.bits == 64:
        code.require("Int64Atomics")
    if name == "AtomicFAddEXT":
        code.require(f"AtomicFloat{type_.bits}AddEXT", "SPV_EXT_shader_atomic_float_add")
        if type_.bits == 16:
            code.require("AtomicFloat16AddEXT", "SPV_EXT_shader_atomic_float16_add")
    elif name.endswith("EXT"):
        code.require(f"AtomicFloat{type_.bits}MinMaxEXT", "SPV_EXT_shader_atomic_float_min_max")
    code.cost = 3


def _operand(code: Code, type_: Type) -> tuple[Value, Array]:
    """Floats are small whole numbers, so that their sum is the same in any order."""
    if type_.kind == "u":
        return code.sample(type_)
    numbers = code.random.integers(-9, 10, (code.items, 1)).astype(type_.dtype)
    return code.given(type_, numbers), numbers


def _manner(code: Code, scope: str, order: int) -> tuple[Value, Value]:
    return code.word(SCOPES[scope]), code.word(code.random.choice([_RELAXED, order, _SEQUENTIAL]))


def _filled(code: Code, space: str, type_: Type) -> tuple[Place, Array]:
    place, (first, old) = Place(code, space, type_), _operand(code, type_)
    code.do("Store", place.pointer, first)
    return place, old


def _update(name: str, space: str, scope: str, code: Code, type_: Type) -> None:
    _prepare(code, type_, name)
    (place, old), (value, numbers) = _filled(code, space, type_), _operand(code, type_)
    operands = (*_manner(code, scope, _BOTH), *[value] * ("crement" not in name))
    code.expect(code.op(name, type_, place.pointer, *operands), old)
    code.expect(place.held(), _UPDATES[name](old, numbers))
    if space not in ("global", "local") or scope not in ("system", "device"):
        return

    def total(rows: Array) -> Array:
        turns = rows.reshape(-1, _SHARED_PLACES, 1)
        return functools.reduce(_UPDATES[name], turns, np.ones_like(turns[0]))

    which = code.op("UMod", I64, code.item, code.number(I64, _SHARED_PLACES))
    if space == "global":
        column = code.column(type_, np.ones((_SHARED_PLACES, 1)))
        code.op(name, type_, code.step(code.start(column), which), *operands)
        code.expect(column, total(numbers))
        return
    shared = code.step(code.local(type_, _SHARED_PLACES), which)
    code.do("Store", shared, code.number(type_, 1))
    code.barrier()
    code.op(name, type_, shared, *operands)
    code.barrier()
    totals = map(total, np.split(numbers, code.items // code.block))
    wanted = np.vstack([np.tile(each, (code.block // _SHARED_PLACES, 1)) for each in totals])
    code.expect(code.op("Load", type_, shared), wanted)


def _exchange(space: str, scope: str, code: Code, type_: Type) -> None:
    _prepare(code, type_)
    (place, old), (value, new) = _filled(code, space, type_), _operand(code, type_)
    manner = _manner(code, scope, _BOTH)
    code.expect(code.op("AtomicExchange", type_, place.pointer, *manner, value), old)
    code.expect(place.held(), new)


def _load_and_store(space: str, scope: str, code: Code, type_: Type) -> None:
    _prepare(code, type_)
    (place, old), (value, new) = _filled(code, space, type_), _operand(code, type_)
    code.expect(code.op("AtomicLoad", type_, place.pointer, *_manner(code, scope, _ACQUIRE)), old)
    code.do("AtomicStore", place.pointer, *_manner(code, scope, _RELEASE), value)
    code.expect(place.held(), new)


def _compare_exchange(name: str, space: str, scope: str, code: Code, type_: Type) -> None:
    _prepare(code, type_)
    (place, old), (value, new) = _filled(code, space, type_), _operand(code, type_)
    # A guess that is wrong in one bit only, which may be the highest.
    errors = np.ones_like(old) << code.random.integers(0, type_.bits, old.shape).astype(old.dtype)
    guess = np.where(code.random.random(old.shape) < 0.5, old, old ^ errors)
    operands = (*_manner(code, scope, _BOTH), code.word(_RELAXED), value, code.given(type_, guess))
    code.expect(code.op(name, type_, place.pointer, *operands), old)
    code.expect(place.held(), np.where(guess == old, new, old))


def _flag(space: str, scope: str, code: Code, type_: Type) -> None:
    place = Place(code, space, type_)
    code.do("AtomicFlagClear", place.pointer, *_manner(code, scope, _RELEASE))
    for was_set in False, True:
        found = code.op("AtomicFlagTestAndSet", BOOL, place.pointer, *_manner(code, scope, _BOTH))
        code.expect(found, np.array(was_set))


def _fence(scope: str, code: Code) -> None:
    """No test can show that a fence orders anything. This shows that it builds and does no harm."""
    place, old = _filled(code, "global", I32)
    code.do("MemoryBarrier", code.word(SCOPES[scope]), code.word(_SEQUENTIAL))
    code.expect(place.held(), old)


def _barrier(scope: str, code: Code) -> None:
    """Each work-item reads what the one at the other end of its block wrote."""
    value, numbers = code.sample(I32)
    mirrored = code.op("BitwiseXor", I64, code.item, code.number(I64, code.block - 1))
    first = code.start(code.column(I32))
    code.do("Store", code.step(first, code.item), value)
    code.do("ControlBarrier", *map(code.word, (Scope.WORKGROUP, SCOPES[scope], _SEQUENTIAL)))
    wanted = numbers[np.arange(code.items) ^ code.block - 1]
    code.expect(code.op("Load", I32, code.step(first, mirrored)), wanted)
