"""Pieces of code that several passes emit."""

from collections.abc import Callable, Sequence

from globargs.spirv.analysis import collectives
from globargs.spirv.binary import op
from globargs.spirv.binary.enums import BuiltIn, Capability, Space
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.numbers import Number

NO_ADDRESS = -2
_RELAXED = 0


def hiding(code: Builder, address: int, decoy: int) -> int:
    """Just `address`, but a compiler has to assume that it may be `decoy`."""
    return code.select(code.equals(address, NO_ADDRESS), decoy, address)


def per_lane(code: Builder, address: int) -> int:
    """The same address, so disguised that llvmpipe loads from it only in the lanes that get there.

    It runs a short branch for all lanes or none, and masks a load only if its address varies.
    """
    return hiding(code, address, code.built_in(BuiltIn.LOCAL_ID, 0))


def per_lane_pointer(code: Builder, pointer: int) -> int:
    address = per_lane(code, code.address(pointer))
    return code.value(op.ConvertUToPtr, code.program.type_of(pointer), address)


def guarded(code: Builder, pointer: int) -> int:
    """Like `per_lane_pointer`, which Mesa sees through if the address is a constant or is small.

    No work-item's id is the size of its group. `plain_addresses` does not undo this.
    """
    own, size = (code.built_in(kind, 0) for kind in (BuiltIn.LOCAL_ID, BuiltIn.WORKGROUP_SIZE))
    address = code.select(code.compare(op.IEqual, own, size), own, code.address(pointer))
    return code.value(op.ConvertUToPtr, code.program.type_of(pointer), address)


def linear(code: Builder, place: Sequence[int]) -> Number:
    """The number of the work-item at this place in its work-group."""
    *lower, number = (Number(code, each).resized(32) for each in place)
    for axis in reversed(range(len(lower))):
        size = Number(code, code.built_in(BuiltIn.WORKGROUP_SIZE, axis)).resized(32)
        number = number * size + lower[axis]
    return number


def linear_id(code: Builder) -> Number:
    return linear(code, [code.built_in(BuiltIn.LOCAL_ID, axis) for axis in range(3)])


def block_size(code: Builder) -> Number:
    x, y, z = (Number(code, code.built_in(BuiltIn.WORKGROUP_SIZE, axis)) for axis in range(3))
    return (x * y * z).resized(32)


def join(code: Builder, collective: int, left: int, right: int) -> int:
    """One step of the reduction, scan or vote with this opcode."""
    if which := collectives.EXTREMES.get(collective):
        return code.standard(which, code.program.type_of(left), left, right)
    return code.compute((collectives.ARITHMETIC | collectives.VOTES)[collective], left, right)


def update_atomically(
    code: Builder, pointer: int, held: int, scope: int, semantics: int, new: Callable[[int], int]
) -> int:
    """Atomically replaces a float or an integer by `new` of it, and gives the old value.

    The loop compares bits, so it ends on a NaN too.
    """
    program, editor = code.program, code.editor
    bits = program.bits(held)
    word = editor.integer_type(bits)
    if bits == 64:
        editor.require(Capability.INT64_ATOMICS)
    space = program.space_of(pointer)
    place = code.cast(op.Bitcast, editor.pointer_type(space or Space.GLOBAL, word), pointer)
    relaxed = editor.integer(32, _RELAXED)

    def attempt(expected: int) -> tuple[int, int]:
        wanted = code.value(op.Bitcast, word, new(code.value(op.Bitcast, held, expected)))
        operands = (place, scope, semantics, relaxed, wanted, expected)
        found = code.value(op.AtomicCompareExchange, word, *operands)
        return found, code.compare(op.INotEqual, found, expected)

    # The first value is only a guess, so a plain load will do.
    return code.value(op.Bitcast, held, code.repeat(code.load(place), attempt))


def pointing_to(code: Builder, pointer: int, held: int) -> int:
    space = code.program.definition(code.program.type_of(pointer)).storage_class
    return code.cast(op.Bitcast, code.editor.pointer_type(space, held), pointer)


def copy(code: Builder, to: int, source: int, count: int, unit: int, is_backward: int = 0) -> None:
    """A loop over `count` numbers of `unit` bytes. `is_backward` is a value, if it can be so."""
    word = code.editor.integer_type(8 * unit)
    ends = [pointing_to(code, pointer, word) for pointer in (to, source)]

    def move(place: int) -> None:
        if is_backward:
            last = code.compute(op.ISub, count, code.like(count, 1))
            place = code.select(is_backward, code.compute(op.ISub, last, place), place)
        here, there = (code.compute(op.InBoundsPtrAccessChain, end, place) for end in ends)
        code.do(op.Store, here, code.load(there))

    code.count(code.like(count, 0), lambda place: code.compare(op.ULessThan, place, count), move)
