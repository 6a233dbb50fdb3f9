"""A copy of one function of a cycle, on its way to becoming a part of the loop."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Set

from globargs.model.facts import align_up
from globargs.spirv.analysis import pointers
from globargs.spirv.analysis.types import Layout, Types, Unsupported
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.enums import Decoration, Space
from globargs.spirv.binary.search import reachable
from globargs.spirv.ir import simplify
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.code import Instruction
from globargs.spirv.ir.program import Program
from globargs.spirv.ir.promote import promote
from globargs.spirv.passes.recursion import cycles

_REMARKS = (op.Line, op.NoLine, op.LifetimeStart, op.LifetimeStop, *groups.MERGE_HINTS)
_CHEAP = {*groups.POINTER_STEPS, op.ConvertPtrToU, op.ConvertUToPtr, op.Undef}
_LONGEST_CHEAP_CHAIN = 8
_MOVES = (op.Load, op.Store, op.CopyObject, op.Branch)


class Member:
    """What is left of its variables is in its frame, which starts at the frame pointer."""

    def __init__(self, program: Program, types: Types, original: int) -> None:
        self._program = program
        self._types = types
        self.original = original
        self.function, names = program.copy(program.function(original))
        self._originals = {new: old for old, new in names.items()}
        self.copied = {
            each: self._originals[each.id] for each in self.function.instructions() if each.id
        }
        """By instruction, the id whose decorations it is to have."""
        self.code = Builder(program, self.function)
        self.function.remove(set(self.function.instructions(*_REMARKS)))
        simplify.drop_unreachable(self.function)
        self._spell_out_copies()
        variables = self.function.instructions(op.Variable)
        promote(program, self.function, [v for v in variables if not self._is_aggregate(v)])
        simplify.forward_copies(self.function)

        self.offsets: dict[int, int] = {}
        self.size, self.align = 0, 1
        for variable in sorted(self.function.instructions(op.Variable), key=self._alignment)[::-1]:
            self.align = max(self.align, self._alignment(variable))
            self.offsets[variable.id] = align_up(self.size, self._alignment(variable))
            held = self.layout(program.pointee(variable.type))
            self.size = self.offsets[variable.id] + held.size

    def enter(self, code: Builder) -> int:
        """Jumps to its start, or past a first block that only moves values. Gives the label."""
        first = self.function.blocks[0]
        if any(each.opcode not in _MOVES for each in first.instructions):
            code.do(op.Branch, first.id)
            return first.id
        names = {each.id: code.editor.new_id() for each in first.instructions if each.id}
        for each in first.instructions:
            code.keep(each.renamed(names))
        return first.instructions[-1].target_label

    def predecessors(self) -> dict[int, list[int]]:
        earlier = defaultdict(list)
        for block in self.function.blocks:
            for following in block.successors():
                earlier[following].append(block.id)
        return earlier

    def back_edges(self, pauses: Set[int]) -> dict[tuple[int, int], bool]:
        """For each, whether its loop is free of these blocks, and so may stay a loop of its own."""
        blocks, earlier, found = self.function.blocks, self.predecessors(), {}
        places = {block.id: place for place, block in enumerate(blocks)}
        for block in blocks:
            for head in block.successors():
                if places.get(head, len(places)) <= places[block.id]:
                    body = reachable([block.id], lambda b: () if b == head else earlier[b])  # noqa: B023
                    found[block.id, head] = pauses.isdisjoint(body)
        return found

    def layout(self, type_id: int) -> Layout:
        try:
            return self._types.layout(type_id)
        except Unsupported:
            what = "keeps a value with no size, such as an image, across a call"
            raise cycles.refusal(self._program, self.original, what, cycles.AS_LOOP) from None

    def _is_aggregate(self, variable: Instruction) -> bool:
        held = self._program.definition(self._program.pointee(variable.type))
        return held.opcode in (op.TypeStruct, op.TypeArray)

    def _alignment(self, variable: Instruction) -> int:
        index = self._program.index
        mark = index.decorated(Decoration.ALIGNMENT).get(self._originals.get(variable.id, 0))
        stated = index.view(mark).parameter if mark else 1
        return max(stated, self.layout(self._program.pointee(variable.type)).align)

    def _spell_out_copies(self) -> None:
        """A struct that is passed by value, and an initial value, are copied anew by each call."""
        program, code, function = self._program, self.code, self.function
        by_value = [
            p for p in function.parameters if self._originals[p.id] in program.index.by_value
        ]
        copies = {each.id: program.editor.new_id() for each in by_value}
        function.rename(copies)
        variables = list(function.instructions(op.Variable))
        first = next(each for each in function.instructions() if each.opcode != op.Variable)
        for _ in code.visit(lambda each: each is first):
            for each in by_value:
                held = program.pointee(each.type)
                variable = code.variable(held)
                self._originals[variable] = self._originals[each.id]
                size = program.editor.integer(program.address_bits, self.layout(held).size)
                code.do(op.CopyMemorySized, variable, each.id, size)
                is_private = program.space(each.type) == Space.FUNCTION
                cast = op.CopyObject if is_private else op.PtrCastToGeneric
                code.value(cast, each.type, variable, result=copies[each.id])
            for each in variables:
                if each.initializer:
                    code.do(op.Store, each.id, each.initializer)
                    each.operands, each.id_positions = [Space.FUNCTION], ()
            code.keep(first)

    def cheap(self) -> dict[int, Instruction]:
        """Addresses in the frame or in a global, which are better worked out anew than saved."""
        own, found, depths = self.function.definitions(), {}, dict[int, int]()
        for each in self.function.instructions(op.Variable, *_CHEAP):
            inputs = (depths.get(v, _LONGEST_CHEAP_CHAIN) for v in each.inputs() if v in own)
            if (depth := 1 + max(inputs, default=0)) <= _LONGEST_CHEAP_CHAIN:
                found[each.id], depths[each.id] = each, depth
        return found


def invariants(
    program: Program, members: Mapping[int, Member], entry: int, given: Iterable[int]
) -> dict[int, int]:
    """The parameters that get the same value in every call, each with that value.

    Most are the addresses of globals, and of the tree that is being walked.
    """
    parameters = [each.id for member in members.values() for each in member.function.parameters]
    sources: dict[int, list[int]] = {parameter: [] for parameter in parameters}

    def passes(callee: int, arguments: Iterable[int]) -> None:
        for parameter, value in zip(members[callee].function.parameters, arguments, strict=True):
            sources[parameter.id].append(value)

    passes(entry, given)
    own = set[int]()
    for member in members.values():
        own.update(member.function.definitions())
        for each in member.function.instructions():
            if each.opcode == op.FunctionCall and each.function in members:
                passes(each.function, each.arguments)
            elif each.opcode == op.Phi:
                sources[each.id] = [value for value, _ in each.edges()]
            elif each.opcode == op.Bitcast and pointers.origin(program, each):
                sources[each.id] = [each.operand]
    origins = _origins(sources)
    return {p: min(origins[p]) for p in parameters if len(origins[p]) == 1 and not origins[p] & own}


def _origins(sources: Mapping[int, Collection[int]]) -> dict[int, set[int]]:
    """For each, some of the values that it is finally a copy of: at least two, if there are."""
    origins = {value: set(given) - sources.keys() for value, given in sources.items()}
    changed = True
    while changed:
        changed = False
        for value, found in origins.items():
            if (before := len(found)) < 2:
                found.update(*(origins[s] for s in sources[value] if s in origins))
                changed |= len(found) > before
    return origins
