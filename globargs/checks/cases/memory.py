"""Loads, stores and copies in each address space."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from globargs.checks import types
from globargs.checks.answers import near
from globargs.checks.cases.conversions import ROUNDINGS, near_ties, rounded
from globargs.checks.cases.precise import widened
from globargs.checks.cases.shapes import both, scalars, vectors
from globargs.checks.code import Case, Code, Value
from globargs.checks.types import F16, F32, F64, I8, I32, I64, NUMBERS, VOID, Array, Type
from globargs.spirv.binary.enums import Scope

NAMED = ("global", "local", "private")
WRITABLE = (*NAMED, "generic")
READABLE = (*WRITABLE, "constant")


class Place:
    """Memory of each work-item's own, for so many values. Its address depends on the input, so a
    compiler has to keep the accesses. A generic pointer leads to each space in turn."""

    def __init__(self, code: Code, space: str, type_: Type, count: int = 1) -> None:
        self.code, self.type = code, type_
        if space == "generic":
            self.pointer = self._any(count)
            return
        hidden_zero = code.hidden(I64, 0)
        if space == "private":
            whole = code.private(types.array(type_, count + 1))
            first = code.op("InBoundsAccessChain", types.pointer(space, type_), whole, code.word(0))
            if type_.bits:
                code.decorate(whole, "Alignment", _alignment(type_, count))
            self.pointer = code.step(first, hidden_zero)
            return
        if space == "local":
            first, number = code.local(type_, code.block * count), code.local_item
        else:
            first, number = code.start(code.column(type_, rows=code.items * count)), code.item
        offset = code.op("IMul", I64, number, code.number(I64, count))
        self.pointer = code.step(first, code.op("IAdd", I64, offset, hidden_zero))

    def _any(self, count: int) -> Value:
        code, generic = self.code, types.pointer("generic", self.type)
        chosen, *others = (
            code.op("PtrCastToGeneric", generic, Place(code, space, self.type, count).pointer)
            for space in NAMED
        )
        turn = code.op("UMod", I64, code.item, code.number(I64, len(NAMED)))
        for number, other in enumerate(others, 1):
            is_its_turn = code.equals(turn, number)
            chosen = code.op("Select", generic, is_its_turn, other, chosen)
        return chosen

    def at(self, number: int) -> Value:
        return self.code.step(self.pointer, self.code.word(number))

    def held(self, number: int = 0) -> Value:
        """Through an address that the compiler cannot tell to be the same."""
        code = self.code
        offset = code.hidden(I32, number)
        return code.op("Load", self.type, code.step(self.pointer, offset))


def _alignment(type_: Type, count: int) -> int:
    return type_.size * (count & -count)


def holding(code: Code, space: str, type_: Type, values: Array) -> Value:
    """A pointer to each work-item's row of `values`, which is one or more of `type_`."""
    count = values.shape[1] // type_.lanes
    if space == "constant":
        first = code.start(code.column(type_, values.reshape(-1, type_.lanes)), space)
        return code.step(first, code.op("IMul", I64, code.item, code.number(I64, count)))
    place = Place(code, space, type_, count)
    for number, part in enumerate(np.split(values, count, axis=1)):
        code.do("Store", place.at(number), code.given(type_, part))
    return code.step(place.pointer, code.hidden(I32, 0))


def cases() -> Iterator[Case]:
    for space in READABLE:
        source, target = f"from {space}", f"to {space}"
        yield from both("Load", NUMBERS, partial(_load, space), source)
        yield from vectors("vloadn", NUMBERS, partial(_vloadn, space), source)
        yield from scalars("vload_half", [F32], partial(_load_halves, "vload_half", space), source)
        for name in "vload_halfn", "vloada_halfn":
            yield from vectors(name, [F32], partial(_load_halves, name, space), source)
        for to in WRITABLE:
            for name in "CopyMemory", "CopyMemorySized":
                yield Case(f"Op{name} {source} to {to}", partial(_copy, name, space, to))
        if space == "constant":
            continue
        yield from scalars("Store", NUMBERS[1:], partial(_unaligned, space), f"{target} unaligned")
        yield from vectors("vstoren", NUMBERS, partial(_vstoren, space), target)
        for rounding in ROUNDINGS:
            for name in "vstore_half", "vstore_halfn", "vstorea_halfn":
                name += "_r" * bool(rounding)
                write = partial(_store_halves, name, space, rounding)
                shapes = vectors if "halfn" in name else scalars
                yield from shapes(name, (F32, F64), write, f"{target} {rounding}")
    for space in "local", "global":
        yield from both("GroupAsyncCopy", NUMBERS, partial(_copy_together, space), f"to {space}")
    yield Case("prefetch", _prefetch)


def _load(space: str, code: Code, type_: Type) -> None:
    (values,) = code.samples(type_)
    pointer = holding(code, space, type_, values)
    code.expect(code.op("Load", type_, pointer, "Aligned", type_.size), values)
    code.expect(code.op("Load", type_, pointer, "Volatile"), values)
    code.expect(code.op("Load", type_, pointer, "Nontemporal"), values)


def _unaligned(space: str, code: Code, type_: Type) -> None:
    (value, numbers), place = code.sample(type_), Place(code, space, I8, 2 * type_.size)
    odd = code.op("Bitcast", types.pointer(space, type_), place.at(1))
    code.do("Store", odd, value, "Aligned", 1)
    for number, byte in enumerate(np.split(numbers.view(np.uint8), type_.size, axis=1), 1):
        code.expect(place.held(number), byte)
    zero = code.hidden(I32, 0)
    code.expect(code.op("Load", type_, code.step(odd, zero), "Aligned", 1), numbers)


def _vloadn(space: str, code: Code, type_: Type) -> None:
    """One element past an aligned address, which is all the alignment that it may count on."""
    (values,) = code.samples(type_)
    first = holding(code, space, type_.element, np.hstack([values[:, -1:], values]))
    second = code.step(first, code.word(1))
    code.expect(code.op("vloadn", type_, code.number(I64, 0), second, type_.lanes), values)


def _vstoren(space: str, code: Code, type_: Type) -> None:
    (value, numbers), place = code.sample(type_), Place(code, space, type_.element, type_.lanes + 1)
    code.op("vstoren", VOID, value, code.number(I64, 1), place.at(1 - type_.lanes))
    for lane in range(type_.lanes):
        code.expect(place.held(1 + lane), numbers[:, lane : lane + 1])


def _stride(name: str, type_: Type) -> int:
    return 4 if type_.lanes == 3 and "a_half" in name else type_.lanes


def _load_halves(name: str, space: str, code: Code, type_: Type) -> None:
    stride = _stride(name, type_)
    halves = np.hstack([code.random.permutation(code.samples(F16)[0]) for _ in range(2 * stride)])
    count = [type_.lanes] * (type_.lanes > 1)
    result = code.op(name, type_, code.number(I64, 1), holding(code, space, F16, halves), *count)
    code.expect(result, halves[:, stride : stride + type_.lanes])


def _store_halves(name: str, space: str, rounding: str, code: Code, type_: Type) -> None:
    stride, numbers = _stride(name, type_), near_ties(code, type_, F16)
    value, place = code.given(type_, numbers), Place(code, space, F16, 2 * stride)
    mode = [ROUNDINGS.index(rounding) - 1] if rounding else []
    code.op(name, VOID, value, code.number(I64, 1), place.pointer, *mode)
    wanted = widened(rounded(widened(numbers), F16, rounding))
    for lane in range(type_.lanes):
        code.expect(place.held(stride + lane), near(wanted[:, lane : lane + 1], 0))


def _copy(name: str, source: str, target: str, code: Code) -> None:
    values = code.random.integers(0, 1 << 32, (code.items, 4))
    start, place = holding(code, source, I32, values), Place(code, target, I32, 4)
    if name == "CopyMemory":
        four = types.array(I32, 4)
        ends = ((target, place.pointer), (source, start))
        code.do(name, *(code.op("Bitcast", types.pointer(s, four), end) for s, end in ends))
    else:
        code.do(name, place.pointer, start, code.number(I64, 8), "Aligned", 4)
        rest = code.hidden(I64, 8)
        code.do(name, place.at(2), code.step(start, code.word(2)), rest)
    for number in range(4):
        code.expect(place.held(number), values[:, number : number + 1])


def _copy_together(target: str, code: Code, type_: Type) -> None:
    (values,) = code.samples(type_)
    shared = code.local(type_, code.block)
    own = code.step(shared, code.local_item)
    column = code.column(type_, values if target == "local" else None)
    part = code.step(code.start(column), code.op("ISub", I64, code.item, code.local_item))
    if target == "global":
        code.do("Store", own, code.given(type_, values))
        code.barrier()
    event, scope = types.declared("event", "OpTypeEvent"), code.word(Scope.WORKGROUP)
    ends = (shared, part) if target == "local" else (part, shared)
    sizes = code.number(I64, code.block), code.number(I64, 1)
    done, none = code.private(event), code.declare("ConstantNull", event)
    code.do("Store", done, code.op("GroupAsyncCopy", event, scope, *ends, *sizes, none))
    events = code.op("PtrCastToGeneric", types.pointer("generic", event), done)
    code.do("GroupWaitEvents", scope, code.word(1), events)
    code.expect(code.op("Load", type_, own) if target == "local" else column, values)


def _prefetch(code: Code) -> None:
    (values,) = code.samples(I32)
    pointer = holding(code, "global", I32, values)
    code.op("prefetch", VOID, pointer, code.number(I64, 1))
    code.expect(code.op("Load", I32, pointer), values)
