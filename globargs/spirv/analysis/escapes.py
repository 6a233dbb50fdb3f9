"""Where addresses leave the code's sight: stored to memory, or turned into integers."""

from collections.abc import Container, Iterator
from functools import cached_property
from itertools import groupby

from globargs.spirv.analysis.symbols import Symbols
from globargs.spirv.binary import groups, op, operands
from globargs.spirv.binary.enums import Space
from globargs.spirv.binary.index import View
from globargs.spirv.binary.named import Operands
from globargs.spirv.binary.search import Search

_STORES = (
    *(op.Store, op.AtomicStore, op.AtomicExchange),
    *(op.AtomicCompareExchange, op.AtomicCompareExchangeWeak),
)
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
        # This visits most of a module, so it reads each result and its type directly.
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
        carriers = index.by_id(index.code(*_CARRIERS))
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
        index, stores = self._index, self._index.code(*_STORES)
        homes, values = index.column(Operands.pointer, stores), index.column(Operands.value, stores)
        yield from zip(stores, homes, values, strict=True)
        yield from [
            (each.at, each.id, each.initializer) for each in self._locals if each.initializer
        ]

    @cached_property
    def _locals(self) -> list[View]:
        return self._index.views(self._index.code(*groups.VARIABLES))

    @cached_property
    def _pointer_variables(self) -> set[int]:
        """Local variables that are used only to hold a pointer, and casts of them."""
        index, words, types = self._index, self._index.words, self._symbols.types
        roots = {
            each.id: each.id
            for each in self._locals
            if each.storage_class == Space.FUNCTION and types.held(each) in types.pointers
        }
        if not roots:
            return set()
        for result, at in index.by_id(index.code(op.Bitcast, op.PtrCastToGeneric)).items():
            if (base := index.read(Operands.base, at)) in roots:
                roots[result] = roots[base]
        leaking = {
            roots[words[position]]
            for at, position, _ in index.mentions(set(roots), index.code_start, len(words))
            if self._may_leak(at, position)
        }
        return {pointer for pointer, root in roots.items() if root not in leaking}

    def _may_leak(self, at: int, position: int) -> bool:
        """Whether this use of a variable may read its pointer as anything but a pointer."""
        opcode, pointers = self._index.opcode(at), self._symbols.types.pointers
        if opcode in (op.Load, op.Bitcast, op.PtrCastToGeneric):
            return self._index.type_at(at) not in pointers
        if opcode in (op.Store, op.LifetimeStart, op.LifetimeStop):
            return position != self._index.place(Operands.pointer, at)
        return not (opcode in groups.VARIABLES or self._index.is_debug(at))

    @cached_property
    def _constant_integers(self) -> dict[int, tuple[int, int]]:
        index, pointers = self._index, self._symbols.types.pointers
        casts = (op.ConvertPtrToU, op.Bitcast)
        found = index.where(Operands.operation, casts, index.declarations(op.SpecConstantOp))
        return {
            result: (at, self._symbols.evaluator.operation(result).operand)
            for result, at in index.by_id(found).items()
            if index.type_at(at) not in pointers
        }

    def _made_integers(self, harmless: Container[int]) -> Iterator[tuple[int, int]]:
        """(instruction, operand) where a pointer may become a number that more than `harmless`
        opcodes take."""
        index, pointers = self._index, self._symbols.types.pointers
        yield from self._constant_integers.values()
        words = index.words  # A call for each cast would add 1% to a whole lowering.
        casts = [at for at in index.code(op.Bitcast) if words[at + 1] not in pointers]
        yield from zip(casts, index.column(Operands.operand, casts), strict=True)
        for body, group in groupby(index.code(op.ConvertPtrToU), self._symbols.body_at):
            search = Search(index, body.label, body.end)
            for at in group:
                for user, position in search.uses(at):
                    if index.opcode(user) not in harmless and self._is_use(user, position):
                        yield at, index.read(Operands.pointer, at)
                        break

    def _is_use(self, at: int, position: int) -> bool:
        offsets = self._index.id_offsets(at)
        return (offsets is None or position - at in offsets) and not self._index.is_debug(at)
