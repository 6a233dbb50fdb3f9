"""Where addresses leave the code's sight: stored to memory, or turned into integers."""

from collections.abc import Container, Iterator
from functools import cached_property
from itertools import groupby

from globargs.spirv.analysis.symbols import Symbols
from globargs.spirv.binary import groups, op, operands
from globargs.spirv.binary.enums import Space
from globargs.spirv.binary.search import Search

_VALUE_OFFSETS = {
    op.Store: 2,
    op.AtomicStore: 4,
    op.AtomicExchange: 6,
    op.AtomicCompareExchange: 7,
    op.AtomicCompareExchangeWeak: 7,
}
_CARRIERS = (
    *groups.POINTER_STEPS,
    op.Phi,
    op.Select,
    op.CompositeConstruct,
    op.CompositeConstructReplicateEXT,
    op.CompositeExtract,
    op.CompositeInsert,
    op.VectorExtractDynamic,
    op.VectorInsertDynamic,
    op.VectorShuffle,
)
# Comparing pointers takes no address, but SPIR-V can order them only as integers.
_COMPARISONS = range(op.IEqual, op.SLessThanEqual + 1)


class Escapes:
    def __init__(self, symbols: Symbols) -> None:
        self._symbols = symbols
        self._index = symbols.index

    def any_pointer(self, *spaces: int) -> bool:
        """Whether a pointer into one of `spaces` may outlive the function that holds it."""
        index, words = self._index, self._index.words
        if not (types := self._symbols.types.holding(spaces)):
            return False
        # clang casts a HIP kernel's pointers to generic by way of an integer. What comes back is
        # a pointer that is looked for again, unless only one space is asked about.
        harmless = (*_COMPARISONS, op.ConvertUToPtr) if Space.GENERIC in spaces else _COMPARISONS
        escaping = {value for _, value in self._made_integers(harmless)}
        if self._has_room_for_pointers():
            homes = self._pointer_variables
            escaping.update([value for _, home, value in self._stores() if home not in homes])
        skipped = {*groups.NUMERIC, op.ConstantNull, op.Undef, op.Function}
        return bool(escaping) and any(
            not escaping.isdisjoint([words[at + 2] for at in positions if words[at + 1] in types])
            for opcode, positions in index.by_opcode.items()
            if operands.result_offset(opcode) == 2 and opcode not in skipped
        )

    def _has_room_for_pointers(self) -> bool:
        """Whether the code may have a pointer to memory that holds a pointer, or has no type."""
        symbols, pointers = self._symbols, self._symbols.types.pointers
        holding = {0, *self._symbols.types.holding({space for space, _ in pointers.values()})}
        roomy = {type_id for type_id, (_, pointee) in pointers.items() if pointee in holding}
        direct = roomy.intersection(map(symbols.evaluator.type_of, symbols.used))
        return bool(direct) or self._index.occurs_in_code(roomy)

    def address_takers(self) -> dict[int, int]:
        """By variable, the first function that stores its address or makes it an integer."""
        symbols, index, words = self._symbols, self._index, self._index.words
        carriers = {words[at + 2]: at for at in index.code(*_CARRIERS)}
        sinks = [(at, value) for at, _, value in self._stores()]
        sinks += self._made_integers(_COMPARISONS)
        for function, uses in symbols.uses.items() if self._constant_integers else ():
            for constant in symbols.named_by(words[position] for _, position, _ in uses):
                if constant in self._constant_integers:
                    sinks.append((symbols.bodies[function].at, constant))
        takers = {}
        seen = set()
        for at, value in sorted(sink for sink in sinks if sink[0] >= index.code_start):
            pending = [value]
            while pending:
                if (value := pending.pop()) in seen:
                    continue
                seen.add(value)
                if value in symbols.variables:
                    takers[value] = symbols.body_at(at).id
                elif value in symbols.expressions:
                    pending += symbols.expressions[value]
                elif value in carriers:
                    pending += symbols.inputs(carriers[value])
        return takers

    def _stores(self) -> Iterator[tuple[int, int, int]]:
        """(instruction, where it stores, what it stores)."""
        index, words = self._index, self._index.words
        for opcode, offset in _VALUE_OFFSETS.items():
            home = 1 + operands.result_offset(opcode)
            for at in index.code(opcode):
                yield at, words[at + home], words[at + offset]
        for at in index.code(*groups.VARIABLES):
            if words[at] >> 16 > (4 if index.opcode(at) == op.Variable else 5):
                yield at, words[at + 2], words[index.end(at) - 1]

    @cached_property
    def _pointer_variables(self) -> set[int]:
        """Local variables that are used only to hold a pointer, and casts of them."""
        index, words, types = self._index, self._index.words, self._symbols.types
        roots = {}
        for at in index.code(*groups.VARIABLES):
            untyped = index.opcode(at) == op.UntypedVariableKHR and words[at] >> 16 > 4
            held = words[at + 4] if untyped else types.pointee(words[at + 1])
            if words[at + 3] == Space.FUNCTION and held in types.pointers:
                roots[words[at + 2]] = words[at + 2]
        if not roots:
            return set()
        for at in index.code(op.Bitcast, op.PtrCastToGeneric):
            if words[at + 3] in roots:
                roots[words[at + 2]] = roots[words[at + 3]]
        leaking = {
            roots[words[position]]
            for at, position, _ in index.mentions(set(roots), index.code_start, len(words))
            if self._may_leak(at, position - at)
        }
        return {pointer for pointer, root in roots.items() if root not in leaking}

    def _may_leak(self, at: int, offset: int) -> bool:
        """Whether this use of a variable may read its pointer as anything but a pointer."""
        opcode, pointers = self._index.opcode(at), self._symbols.types.pointers
        if opcode in (op.Load, op.Bitcast, op.PtrCastToGeneric):
            return self._index.words[at + 1] not in pointers
        is_written = offset == 1 and opcode in (op.Store, op.LifetimeStart, op.LifetimeStop)
        return not (is_written or opcode in groups.VARIABLES or self._index.is_debug(at))

    @cached_property
    def _constant_integers(self) -> dict[int, tuple[int, int]]:
        words, pointers = self._index.words, self._symbols.types.pointers
        return {
            words[at + 2]: (at, words[at + 4])
            for at in self._index.declarations(op.SpecConstantOp)
            if words[at + 3] in (op.ConvertPtrToU, op.Bitcast) and words[at + 1] not in pointers
        }

    def _made_integers(self, harmless: Container[int]) -> Iterator[tuple[int, int]]:
        """(instruction, operand) where a pointer may become a number that more than `harmless`
        opcodes take."""
        index, words, pointers = self._index, self._index.words, self._symbols.types.pointers
        yield from self._constant_integers.values()
        yield from [
            (at, words[at + 3]) for at in index.code(op.Bitcast) if words[at + 1] not in pointers
        ]
        for body, group in groupby(index.code(op.ConvertPtrToU), self._symbols.body_at):
            search = Search(index, body.label, body.end)
            for at in group:
                for user, position in search.uses(at):
                    if index.opcode(user) not in harmless and self._is_use(user, position):
                        yield at, words[at + 3]
                        break

    def _is_use(self, at: int, position: int) -> bool:
        offsets = self._index.id_offsets(at)
        return (offsets is None or position - at in offsets) and not self._index.is_debug(at)
