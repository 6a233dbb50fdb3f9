"""Which memory each generic pointer can point into, for one kernel and all that it calls.

A function is analysed once for each combination of spaces that it is called with. A pointer that
comes out of memory or an integer can be in global memory, or wherever the kernel's own pointers
were when they went into memory or an integer. Local and private addresses last no longer than that.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from typing import NamedTuple

from globargs.spirv.analysis import pointers
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.enums import Space
from globargs.spirv.ir.code import Function, Instruction
from globargs.spirv.ir.program import Program
from globargs.support import nesting
from globargs.support.nesting import Nested

GLOBAL, LOCAL, PRIVATE, NULL = 1, 2, 4, 8
ANYWHERE = GLOBAL | LOCAL | PRIVATE
STORAGE = {GLOBAL: Space.GLOBAL, LOCAL: Space.LOCAL, PRIVATE: Space.FUNCTION}
"""A set of spaces is a sum of these. `NULL` is tracked because it differs between them."""

_BITS: dict[int | None, int] = {
    Space.LOCAL: LOCAL,
    Space.FUNCTION: PRIVATE,
    Space.GENERIC: ANYWHERE,
}
# Each function may have this many copies, and the module further ones up to this many instructions
# in all. After that, callers share one copy that takes any pointer.
_FREE_COPIES = 64
_BUDGET = 200_000
_COMPARISONS = (*range(op.IEqual, op.SLessThanEqual + 1), op.PtrEqual, op.PtrNotEqual, op.PtrDiff)
_KEEP_SIGHT = {
    *(op.Phi, op.Select, op.ReturnValue, op.LifetimeStart, op.LifetimeStop),
    *(op.GenericPtrMemSemantics, *_COMPARISONS),
}


class Context(NamedTuple):
    function: int
    arguments: tuple[int, ...]
    loose: int
    """Where a pointer of unknown origin can point. 0 for a function that meets none."""


class Result(NamedTuple):
    spaces: dict[int, int]
    """By generic, local or private pointer."""
    callees: dict[int, Context]
    """By call."""
    returned: int
    escaping: int
    """Where the pointers that it or its callees put into memory or integers point."""


class _Shape(NamedTuple):
    """What matters in a function, whoever calls it."""

    steps: list[Instruction]
    """Calls, and all that gives a tracked pointer."""
    users: dict[int, list[int]]
    """By value, the places of the steps that take it."""
    escaping: list[int]
    returned: list[int]
    meets_unknown: bool
    size: int


class ManyCopies(Exception):
    """A function needs more than its free copies."""


class Inference:
    def __init__(self, program: Program, functions: dict[int, Function], *, spends: bool) -> None:
        """No function may be recursive. Unless it `spends` the budget, it raises `ManyCopies`."""
        self._spends = spends
        self._budget = _BUDGET
        self._program = program
        self._functions = functions
        self._shapes: dict[int, _Shape] = {}
        self._counts: Counter[int] = Counter()
        self.results: dict[Context, Result] = {}

    def of_kernel(self, kernel: int) -> Context:
        parameters = self._functions[kernel].parameters
        arguments = [self._allowed(each.type) for each in parameters]
        arguments = [GLOBAL if spaces == ANYWHERE else spaces for spaces in arguments]
        loose = GLOBAL
        while True:
            context: Context = nesting.run(self._analyse(kernel, arguments, loose))
            wider = loose | self.results[context].escaping & ANYWHERE
            if wider == loose:
                return context
            loose = wider

    def spaces_of(self, known: dict[int, int], value: int) -> int:
        """0 if it is undefined, or is not a pointer."""
        if value in known:
            return known[value]
        made = self._program.definition(value)
        space = self._program.space(made.type)
        if space is None or made.opcode == op.Undef:
            return 0
        if space not in _BITS:
            return GLOBAL
        if made.opcode == op.ConstantNull:
            return NULL
        if value in self._program.values:
            return 0  # Not reached yet.
        return GLOBAL if space == Space.GENERIC else _BITS[space]

    def _allowed(self, type_id: int) -> int:
        return _BITS.get(self._program.space(type_id), 0)

    def _analyse(self, function: int, arguments: list[int], loose: int) -> Nested[Context]:
        shape: _Shape = self._shapes.get(function) or (yield self._shape(function))
        parameters = self._functions[function].parameters
        allowed = [self._allowed(each.type) for each in parameters]
        given = tuple(a if mask else 0 for a, mask in zip(arguments, allowed, strict=True))
        context = Context(function, given, loose if shape.meets_unknown else 0)
        if context not in self.results and not self._affords(function, shape.size):
            context = context._replace(arguments=tuple(mask and mask | NULL for mask in allowed))
        if context in self.results:
            return context
        self._counts[function] += 1

        known = {
            p.id: s
            for p, s, mask in zip(parameters, context.arguments, allowed, strict=True)
            if mask
        }
        callees: dict[int, Context] = {}
        # The earliest step goes first, so that a loop is settled before the calls that follow it.
        pending = list(range(len(shape.steps)))
        waiting = set(pending)
        while pending:
            waiting.remove(place := heappop(pending))
            each = shape.steps[place]
            if each.opcode == op.FunctionCall and each.function in self._functions:
                passed = [self.spaces_of(known, value) for value in each.arguments]
                callees[each.id] = yield self._analyse(each.function, passed, loose)
                found = self.results[callees[each.id]].returned
            else:
                found = self._step(known, each, loose)
            if self._allowed(each.type) and found & ~known.setdefault(each.id, 0):
                known[each.id] |= found
                for user in shape.users.get(each.id, ()):
                    if user not in waiting:
                        waiting.add(user)
                        heappush(pending, user)
        returned = escaping = 0
        for value in shape.returned:
            returned |= self.spaces_of(known, value)
        for value in shape.escaping:
            escaping |= self.spaces_of(known, value)
        for callee in callees.values():
            escaping |= self.results[callee].escaping
        self.results[context] = Result(known, callees, returned, escaping)
        return context

    def _affords(self, function: int, size: int) -> bool:
        """Whether it may have one more copy."""
        if self._counts[function] < _FREE_COPIES:
            return True
        if not self._spends:
            raise ManyCopies
        self._budget -= size
        return self._budget >= 0

    def _step(self, known: dict[int, int], each: Instruction, loose: int) -> int:
        allowed = self._allowed(each.type)
        if each.opcode in groups.VARIABLES:
            return PRIVATE
        sources = self._sources(each)
        if sources is None:
            return (loose if allowed == ANYWHERE else allowed) | NULL
        found = 0
        for value in sources:
            found |= self.spaces_of(known, value)
        may_fail = each.opcode == op.GenericCastToPtrExplicit and found & ~allowed
        return found if allowed == ANYWHERE else allowed | found & NULL | (NULL if may_fail else 0)

    def _sources(self, each: Instruction) -> list[int] | None:
        """The pointers that its result is one of, or an offset of. None if they are unknown."""
        if each.opcode == op.Phi:
            return [value for value, _ in each.edges()]
        if each.opcode == op.Select:
            return [each.object_1, each.object_2]
        if each.opcode == op.Undef:
            return []
        base = pointers.origin(self._program, each)
        is_offset = each.opcode in groups.ELEMENT_CHAINS
        if base is None or (is_offset and pointers.is_null(self._program, base)):
            return None
        return [base]

    def _shape(self, function: int) -> Nested[_Shape]:
        body = self._functions[function]
        steps = [
            each
            for each in body.instructions()
            if each.opcode == op.FunctionCall or self._allowed(each.type)
        ]
        meets_unknown, users = False, defaultdict(list)
        for place, each in enumerate(steps):
            callee = each.function if each.opcode == op.FunctionCall else 0
            if callee in self._functions:
                shape = self._shapes.get(callee) or (yield self._shape(callee))
                meets_unknown |= shape.meets_unknown
                taken: Sequence[int] | None = each.arguments
            else:
                taken = self._sources(each)
                meets_unknown |= taken is None and self._allowed(each.type) == ANYWHERE
            for value in taken or ():
                users[value].append(place)
        returns = body.instructions(op.ReturnValue) if self._allowed(body.head.type) else ()
        returned = [each.value for each in returns]
        size = sum(len(block.instructions) for block in body.blocks)
        escaping = list(self._escaping(body))
        self._shapes[function] = _Shape(steps, users, escaping, returned, meets_unknown, size)
        return self._shapes[function]

    def _escaping(self, function: Function) -> Iterator[int]:
        program, uses = self._program, function.uses()
        for value, made in function.definitions().items():
            if program.space(made.type) != Space.GENERIC:
                continue
            for user in uses[value]:
                if user.opcode == op.ConvertPtrToU and pointers.pointer_behind(program, user.id):
                    escapes = any(
                        later.opcode not in (op.ConvertUToPtr, *_COMPARISONS)
                        for later in uses[user.id]
                    )
                elif user.opcode == op.FunctionCall:
                    escapes = user.function not in self._functions
                else:
                    seen = {
                        *pointers.accessed(program, user),
                        pointers.base_position(program, user),
                    }
                    escapes = user.opcode not in _KEEP_SIGHT and any(
                        user.operands[p] == value for p in user.id_positions if p not in seen
                    )
                if escapes:
                    yield value
                    break
