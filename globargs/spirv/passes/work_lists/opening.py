"""What a function does before the loop that the optimiser made of its last call.

That is mostly a test such as `if (!node) return 0`. A caller makes the test itself, so all that is
in the list leads into that loop. The loop can then work through the list too, with no second one.
"""

from collections.abc import Sequence

from globargs.spirv.binary import op
from globargs.spirv.binary.search import reachable
from globargs.spirv.ir import simplify
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.code import Function
from globargs.spirv.ir.flow import Graph
from globargs.spirv.ir.program import Program
from globargs.spirv.passes.recursion.member import Member


class Opening:
    def __init__(self, program: Program, member: Member) -> None:
        self._program, self._member = program, member
        graph, blocks = Graph(member.function), member.function.blocks
        calling = {b.id for b in blocks for i in b.instructions if i.opcode == op.FunctionCall}
        heads = {head for (_, head), is_own in member.back_edges(calling).items() if not is_own}
        end = next((label for label in graph.order if label in heads), graph.entry)
        own = reachable([graph.entry], lambda at: () if at == end else graph.successors[at]) - {end}
        leading = own & reachable([end], graph.predecessors.__getitem__)
        if own & calling or leading & reachable([end], graph.successors.__getitem__):
            end, leading = graph.entry, set()
        self.end = end
        """The block that follows it. That is the first block, if there is no opening."""
        self._leading = leading
        boolean = program.editor.type(op.TypeBool)
        true, false = (program.constant(o, boolean) for o in (op.ConstantTrue, op.ConstantFalse))
        self._test = self._cut_short(true, false)
        self._result = self._cut_short(program.null(member.function.head.type), 0)

    def goes_on(self, code: Builder, arguments: Sequence[int]) -> int:
        return code.value(op.FunctionCall, self._test.head.type, self._test.id, *arguments)

    def result(self, code: Builder, arguments: Sequence[int]) -> int:
        """Of a call that does not go on."""
        return code.value(op.FunctionCall, self._result.head.type, self._result.id, *arguments)

    def skip_ends(self) -> None:
        """Lets the member itself always go on. It must have no phis left."""
        onward = {*self._leading, self.end}
        for block in self._member.function.blocks:
            if block.id in self._leading:
                last, kept = block.instructions[-1], onward.intersection(block.successors())
                last.rename(dict.fromkeys(set(block.successors()) - kept, min(kept)))
                if len(kept) == 1:
                    last.opcode, last.operands, last.id_positions = op.Branch, [min(kept)], (0,)

    def _cut_short(self, at_end: int, otherwise: int) -> Function:
        """A copy that returns `at_end` there. Other returns give `otherwise`, unless that is 0."""
        program, member = self._program, self._member
        function, names = program.copy(member.function)
        for each in function.instructions(op.ReturnValue):
            each.value = otherwise or each.value
        function.blocks = [block for block in function.blocks if block.id != names[self.end]]
        code = Builder(program, function)
        code.start(names[self.end])
        code.leave(at_end)
        if self.end == member.function.blocks[0].id:
            del function.blocks[:-1]
        simplify.drop_unreachable(function)
        types = [program.type_of(at_end), *(each.type for each in function.parameters)]
        function.head.type = types[0]
        function.head.function_type = program.editor.type(op.TypeFunction, *types)
        function.head.function_control = 0
        left = function.definitions()
        for each, origin in member.copied.items():
            if names.get(each.id) in left and each.opcode != op.Variable:
                program.copy_decorations(origin, names[each.id])
        program.add_function(function)
        return function
