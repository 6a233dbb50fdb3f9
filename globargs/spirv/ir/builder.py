"""Writing instructions and control flow, so that a pass reads like the code it emits."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from globargs.spirv.binary import op, operands
from globargs.spirv.binary.editor import instruction
from globargs.spirv.binary.enums import Space
from globargs.spirv.ir.code import Block, Function, Instruction
from globargs.spirv.ir.program import Program


class Builder:
    """Appends to the last block of a function. `visit` puts it in the middle of existing code."""

    def __init__(self, program: Program, function: Function) -> None:
        self.program = program
        self.editor = program.editor
        self.function = function
        self.boolean = self.editor.type(op.TypeBool)
        self._variables: list[Instruction] | None = None

    @classmethod
    def new_function(cls, program: Program, returned: int, *types: int) -> "Builder":
        editor = program.editor
        signature = editor.type(op.TypeFunction, returned, *types)
        function = Function(
            Instruction(op.Function, returned, editor.new_id(), [0, signature], (1,))
        )
        function.parameters = [
            Instruction(op.FunctionParameter, type_id, editor.new_id(), [], ()) for type_id in types
        ]
        function.blocks.append(Block(editor.new_id()))
        program.add_function(function)
        return cls(program, function)

    @property
    def block(self) -> Block:
        return self.function.blocks[-1]

    def visit(self, wanted: Callable[[Instruction], bool]) -> Iterator[Instruction]:
        """Takes each wanted instruction out, and lets the caller build what replaces it."""
        function = self.function
        blocks, function.blocks = function.blocks, []
        self._variables = []
        ends = {}
        for block in blocks:
            old, block.instructions = block.instructions, []
            function.blocks.append(block)
            for each in old:
                if wanted(each):
                    yield each
                else:
                    self.block.instructions.append(each)
            if self.block is not block:
                ends[block.id] = self.block.id
        function.blocks[0].instructions[:0] = self._variables
        self._variables = None
        if ends:
            function.drop_merge_hints()
            for phi in (phi for block in blocks for phi in block.phis()):
                phi.set_edges([(value, ends.get(label, label)) for value, label in phi.edges()])

    def keep(self, each: Instruction) -> int:
        self.block.instructions.append(each)
        if each.id:
            self.program.values[each.id] = each
        return each.id

    def do(self, opcode: int, *arguments: int) -> None:
        """An instruction that has no result."""
        self._append(instruction(opcode, *arguments))

    def value(self, opcode: int, type_id: int, *arguments: int, result: int = 0) -> int:
        return self._append(
            instruction(opcode, type_id, result or self.editor.new_id(), *arguments)
        )

    def _append(self, words: list[int]) -> int:
        offsets = operands.id_offsets(words, 0, self.program.index.extended_sets)
        return self.keep(Instruction.decode(words, offsets))

    def define(self, replaced: Instruction, value: int) -> None:
        """Makes `value` the result of an instruction that was taken out."""
        if self.program.has_value(replaced):
            self.value(op.CopyObject, replaced.type, value, result=replaced.id)

    def variable(self, held: int) -> int:
        """A new one in private memory."""
        pointer = self.editor.pointer_type(Space.FUNCTION, held)
        result = self.value(op.Variable, pointer, Space.FUNCTION)
        first = self.function.blocks[0].instructions if self._variables is None else self._variables
        first.insert(0, self.block.instructions.pop())
        return result

    def like(self, value: int, number: int) -> int:
        """A constant of the same integer type."""
        return self.editor.integer(self.program.bits(self.program.type_of(value)), number)

    def compute(self, opcode: int, left: int, *others: int) -> int:
        """An operation whose result has its first operand's type."""
        return self.value(opcode, self.program.type_of(left), left, *others)

    def standard(self, number: int, type_id: int, *arguments: int) -> int:
        """An instruction of OpenCL.std."""
        words = (type_id, self.editor.new_id(), self.program.standard_set, number, *arguments)
        return self.keep(
            Instruction.decode(instruction(op.ExtInst, *words), range(5, len(words) + 1))
        )

    def compare(self, opcode: int, left: int, right: int) -> int:
        return self.value(opcode, self.boolean, left, right)

    def equals(self, value: int, number: int) -> int:
        return self.compare(op.IEqual, value, self.like(value, number))

    def select(self, condition: int, chosen: int, otherwise: int) -> int:
        return self.value(op.Select, self.program.type_of(chosen), condition, chosen, otherwise)

    def cast(self, opcode: int, type_id: int, value: int) -> int:
        """Nothing, if it has that type already."""
        return (
            value if self.program.type_of(value) == type_id else self.value(opcode, type_id, value)
        )

    def address(self, pointer: int) -> int:
        return self.value(op.ConvertPtrToU, self.program.address_type, pointer)

    def load(self, pointer: int) -> int:
        return self.value(op.Load, self.program.pointee(self.program.type_of(pointer)), pointer)

    def built_in(self, which: int, component: int) -> int:
        whole = self.load(self.program.built_in(which))
        return self.value(op.CompositeExtract, self.program.address_type, whole, component)

    def components(self, value: int) -> list[int]:
        """Of a vector. A scalar is its own."""
        kind = self.program.definition(self.program.type_of(value))
        if kind.opcode != op.TypeVector:
            return [value]
        places = range(kind.component_count)
        return [self.value(op.CompositeExtract, kind.element_type, value, n) for n in places]

    def assemble(self, type_id: int, parts: Sequence[int]) -> int:
        """The reverse of `components`."""
        return parts[0] if len(parts) == 1 else self.value(op.CompositeConstruct, type_id, *parts)

    def by_component(self, type_id: int, build: Callable[..., int], *values: int) -> int:
        """For scalars or vectors, what `build` makes of scalars."""
        return self.assemble(type_id, list(map(build, *map(self.components, values))))

    def text(self, text: bytes) -> int:
        """A pointer to a constant string."""
        editor, zero = self.editor, self.editor.integer(32, 0)
        pointer = editor.pointer_type(Space.CONSTANT, editor.integer_type(8))
        return self.value(op.InBoundsPtrAccessChain, pointer, self.program.text(text), zero, zero)

    def leave(self, value: int = 0) -> None:
        if value:
            self.do(op.ReturnValue, value)
        else:
            self.do(op.Return)

    def start(self, label: int) -> None:
        self.function.blocks.append(Block(label))

    def branch(self, condition: int, then: Callable[[], int], otherwise: Callable[[], int]) -> int:
        """An `if` with an `else`. Each side builds its code, and returns its value or 0."""
        *labels, after = self.editor.new_ids(3)
        self.do(op.BranchConditional, condition, *labels)
        edges: list[int] = []
        for label, side in zip(labels, (then, otherwise), strict=True):
            self.start(label)
            edges += (side(), self.block.id)
            self.do(op.Branch, after)
        self.start(after)
        return edges[0] and self.value(op.Phi, self.program.type_of(edges[0]), *edges)

    def when(self, condition: int, then: Callable[[], object]) -> None:
        """An `if` without an `else`."""
        inside, after = self.editor.new_ids(2)
        self.do(op.BranchConditional, condition, inside, after)
        self.start(inside)
        then()
        self.do(op.Branch, after)
        self.start(after)

    def repeat(self, first: int, body: Callable[[int], tuple[int, int]]) -> int:
        """A `do`-`while` loop over one value. `body` returns the next one, and whether to go on."""
        return self.repeat_with([first], body)[0]

    def repeat_with(self, first: Sequence[int], body: Callable[..., Sequence[int]]) -> list[int]:
        """The same over several values."""
        before = self.block.id
        top, after = self.editor.new_ids(2)
        self.do(op.Branch, top)
        self.start(top)
        current = [self.value(op.Phi, self.program.type_of(each), each, before) for each in first]
        *following, again = body(*current)
        for phi, old, new in zip(current, first, following, strict=True):
            self.program.definition(phi).set_edges([(old, before), (new, self.block.id)])
        self.do(op.BranchConditional, again, top, after)
        self.start(after)
        return following

    def fold(self, value: int, first: int, end: int, step: Callable[[int, int], int]) -> int:
        """Replaces `value` by `step(number, value)` for each number from `first` up to `end`."""

        def turn(number: int, so_far: int) -> tuple[int, int, int]:
            result = step(number, so_far)
            following = self.compute(op.IAdd, number, self.like(number, 1))
            return following, result, self.compare(op.ULessThan, following, end)

        has_any = self.compare(op.ULessThan, first, end)
        return self.branch(
            has_any, lambda: self.repeat_with([first, value], turn)[1], lambda: value
        )

    def count(
        self, first: int, goes_on: Callable[[int], int], body: Callable[[int], object]
    ) -> int:
        """A `for` loop. Gives the number at which it stopped."""

        def turn(number: int) -> tuple[int, int]:
            def advance() -> int:
                body(number)
                return self.compute(op.IAdd, number, self.like(number, 1))

            more = goes_on(number)
            return self.branch(more, advance, lambda: number), more

        return self.repeat(first, turn)


def replace_each(
    program: Program,
    functions: Iterable[Function],
    is_wanted: Callable[[Instruction], object],
    build: Callable[[Builder, Instruction], int | None],
) -> bool:
    """Whether any was wanted. `build` gives the new value, or defines the result itself."""
    changed = False
    for function in functions:
        if wanted := set(filter(is_wanted, function.instructions())):
            code, changed = Builder(program, function), True
            for each in code.visit(wanted.__contains__):
                if value := build(code, each):
                    code.define(each, value)
    return changed
