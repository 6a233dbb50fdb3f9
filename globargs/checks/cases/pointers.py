"""Pointer arithmetic, comparisons and casts, in each address space."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from globargs.checks import types
from globargs.checks.cases.memory import NAMED, READABLE, WRITABLE, Place, holding
from globargs.checks.cases.shapes import scalars
from globargs.checks.code import Case, Code, Value
from globargs.checks.types import BOOL, I8, I16, I32, I64, INTEGERS, Array, Type

_LENGTH = 4
_FENCES = np.array([0x200, 0x100, 0])
"""What OpGenericPtrMemSemantics gives for each of the named spaces."""


def cases() -> Iterator[Case]:
    for space in READABLE:
        where = f"in {space}"
        yield from scalars("InBoundsPtrAccessChain", INTEGERS, partial(_steps, space), where)
        for name, write in (
            ("PtrEqual", _comparisons),
            ("PtrDiff", _difference),
            ("ConvertPtrToU", _through_an_integer),
            ("Select", _choice),
            ("Store a pointer", _kept_in_memory),
        ):
            yield Case(f"Op{name} {where}", partial(write, space))
    for space in WRITABLE:
        yield Case(f"OpDecorate CPacked in {space}", partial(_packed, space))
        yield Case(f"OpLoad a struct in {space}", partial(_whole_struct, space))
    for space in NAMED:
        yield Case(f"OpGenericCastToPtr to {space}", partial(_there_and_back, space))
        yield Case(f"OpGenericCastToPtrExplicit to {space}", partial(_asking, space))
    yield Case("OpGenericPtrMemSemantics", _fence_of)
    yield Case("OpTypeForwardPointer", _list)
    yield Case("OpLoad behind a flag", _optional)
    yield Case("OpTypeOpaque", _opaque)


def _row(code: Code, space: str) -> tuple[Value, Array]:
    numbers = code.random.integers(0, 1 << 32, (code.items, _LENGTH))
    return holding(code, space, I32, numbers), numbers


def _expect_at(code: Code, pointer: Value, numbers: Array, places: Array) -> None:
    code.expect(code.op("Load", I32, pointer), np.take_along_axis(numbers, places, 1))


def _steps(space: str, code: Code, type_: Type) -> None:
    """An index counts as signed, however narrow it is."""
    first, numbers = _row(code, space)
    back = code.random.integers(0, _LENGTH, (code.items, 1))
    last = code.op("PtrAccessChain", first.type, first, code.number(type_, _LENGTH - 1))
    _expect_at(code, code.step(last, code.given(type_, -back)), numbers, _LENGTH - 1 - back)


def _comparisons(space: str, code: Code) -> None:
    (first, _), (place, places) = _row(code, space), code.below(2)
    other, null = code.step(first, place), code.declare("ConstantNull", first.type)
    code.expect(code.op("PtrEqual", BOOL, first, other), places == 0)
    code.expect(code.op("PtrNotEqual", BOOL, first, other), places != 0)
    maybe = code.op("Select", first.type, code.equals(place, 0), null, first)
    code.expect(code.op("PtrEqual", BOOL, maybe, null), places == 0)
    addresses = [code.op("ConvertPtrToU", I64, each) for each in (maybe, null)]
    code.expect(code.op("IEqual", BOOL, *addresses), places == 0)


def _difference(space: str, code: Code) -> None:
    (first, _), (place, places) = _row(code, space), code.below(_LENGTH)
    code.expect(code.op("PtrDiff", I64, first, code.step(first, place)), -places)


def _through_an_integer(space: str, code: Code) -> None:
    (first, numbers), (place, places) = _row(code, space), code.below(_LENGTH, I64)
    offset = code.op("IMul", I64, place, code.number(I64, I32.size))
    address = code.op("IAdd", I64, code.op("ConvertPtrToU", I64, first), offset)
    _expect_at(code, code.op("ConvertUToPtr", first.type, address), numbers, places)
    low = [code.op("ConvertPtrToU", I32, each) for each in (code.step(first, place), first)]
    code.expect(code.op("ISub", I32, *low), places * I32.size)


def _choice(space: str, code: Code) -> None:
    (first, a), (second, b) = _row(code, space), _row(code, space)
    choice, is_first = code.sample(BOOL)
    chosen = code.op("Select", first.type, choice, first, second)
    code.expect(code.op("Load", I32, chosen), np.where(is_first, a, b)[:, :1])


def _kept_in_memory(space: str, code: Code) -> None:
    first, numbers = _row(code, space)
    slot = code.op(
        "Bitcast", types.pointer("global", first.type), Place(code, "global", I64).pointer
    )
    code.do("Store", slot, first)
    found = code.op("Load", first.type, code.step(slot, code.hidden(I32, 0)))
    code.expect(code.op("Load", I32, found), numbers[:, :1])


def _packed(space: str, code: Code) -> None:
    packed = types.declared("packed", f"OpTypeStruct {I8} {I32} {I16}", I8, I32, I16)
    code.decorate(packed, "CPacked")
    numbers = code.random.integers(0, 256, (code.items, 7)).astype(np.uint8)
    whole = code.op("Bitcast", types.pointer(space, packed), holding(code, space, I8, numbers))
    member = code.op("InBoundsAccessChain", types.pointer(space, I32), whole, code.word(1))
    code.expect(code.op("Load", I32, member, "Aligned", 1), numbers[:, 1:5].copy().view(np.uint32))


def _whole_struct(space: str, code: Code) -> None:
    whole = types.struct(I16, I32, I64)
    numbers = code.random.integers(0, 1 << 63, (code.items, 2))
    target = Place(code, space, I64, 2)
    ends = [holding(code, space, I64, numbers), target.pointer]
    here, there = (code.op("Bitcast", types.pointer(space, whole), end) for end in ends)
    value = code.op("Load", whole, here)
    code.do("Store", there, value)
    code.expect(code.op("CompositeExtract", I32, value, 1), numbers[:, :1] >> 32)
    code.expect(target.held(1), numbers[:, 1:])


def _there_and_back(space: str, code: Code) -> None:
    first, numbers = _row(code, space)
    generic = code.op("PtrCastToGeneric", types.pointer("generic", I32), first)
    place, places = code.below(_LENGTH)
    back = code.op("GenericCastToPtr", first.type, code.step(generic, place))
    _expect_at(code, back, numbers, places)


def _turns(code: Code) -> Array:
    return np.arange(code.items)[:, None] % len(NAMED)


def _asking(space: str, code: Code) -> None:
    named, (generic, _) = types.pointer(space, I32), _row(code, "generic")
    found = code.op("GenericCastToPtrExplicit", named, generic, types.SPACES[space])
    is_there = code.op("PtrNotEqual", BOOL, found, code.declare("ConstantNull", named))
    code.expect(is_there, _turns(code) == NAMED.index(space))


def _fence_of(code: Code) -> None:
    found = code.op("GenericPtrMemSemantics", I32, Place(code, "generic", I32).pointer)
    code.expect(found, _FENCES[_turns(code)])


def _list(code: Code) -> None:
    """A node that points to itself."""
    code.use(I64)
    code.declarations.append("OpTypeForwardPointer %.link CrossWorkgroup")
    link = Type(".link", ())
    code.declarations += [
        f"%.node = OpTypeStruct {link} {I64}",
        f"{link} = OpTypePointer CrossWorkgroup %.node",
    ]
    (value, numbers), place = code.sample(I64), Place(code, "global", I64, 2)
    code.do("Store", place.at(1), value)
    node = code.op("Bitcast", link, place.pointer)
    slot = code.op("InBoundsAccessChain", types.pointer("global", link), node, code.word(0))
    code.do("Store", slot, node)
    following = code.op("Load", link, slot, "Volatile")
    member = code.op("InBoundsAccessChain", types.pointer("global", I64), following, code.word(1))
    code.expect(code.op("Load", I64, member), numbers)


def _optional(code: Code) -> None:
    """As in `has ? *p * 3 : 1`, where all work-items share the null pointer."""
    zeros = code.start(code.column(I64, np.zeros((1, 1))), "constant")
    address, has = code.op("Load", I64, zeros), code.hidden(I64, 0)
    nowhere = code.op("ConvertUToPtr", types.pointer("global", I32), address)
    result = code.private(I32, code.word(1))
    with code.when(code.equals(has, 7)):
        code.do("Store", result, code.op("IMul", I32, code.op("Load", I32, nowhere), code.word(3)))
    code.expect(code.op("Load", I32, result), np.array(1))


def _opaque(code: Code) -> None:
    first, numbers = _row(code, "global")
    unknown = types.pointer("global", types.declared("opaque", 'OpTypeOpaque "unknown"'))
    back = code.op("Bitcast", first.type, code.op("Bitcast", unknown, first))
    code.expect(code.op("Load", I32, back), numbers[:, :1])
