"""The stack: a kernel owns it, the functions on the way to a cycle pass it on.

A thread that overflows it must not go on with a result that it never got. Nothing in SPIR-V ends a
thread, so it returns from each function in turn, as after a failed `assert` under chipStar.
"""

from collections.abc import Collection
from typing import NamedTuple

from globargs.model import sizes, tables
from globargs.spirv.binary import groups, op, std
from globargs.spirv.binary.enums import Decoration, Space
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.code import ENDS_THREAD, Function, Instruction
from globargs.spirv.ir.program import Program
from globargs.spirv.passes.recursion import cycles
from globargs.support.names import show

_MOST_PARAMETERS = 255
_LONGEST_NAME = 1000


class Stack(NamedTuple):
    """As one function sees it."""

    memory: int
    top: int
    """The offset of the first byte that no caller uses."""
    culprit: int
    """Points at 0, or after an overflow at the number of the function that did not fit."""


class Stacks:
    def __init__(
        self, program: Program, live: cycles.Calls, recursive: Collection[int], size: int
    ) -> None:
        self._program = program
        self.size = size
        self.align = 16
        self._owners = owners(program)
        self._users = cycles.callers_of(live, recursive, self._owners)
        self.takers = self._users - self._owners
        """The functions that get it as further arguments."""
        editor = program.editor
        self.word = editor.integer_type(32)
        self._bytes = editor.type(op.TypeArray, editor.integer_type(8), editor.integer(32, size))
        self._memories: list[int] = []
        self._culprits: dict[str, int] = {}
        self._reporter = Builder.new_function(program, editor.type(op.TypeVoid), self.word)

    def provide(self, code: Builder) -> Stack:
        """New variables in a kernel, and new parameters in any other function."""
        function, editor = code.function, code.editor
        if function.id in self._owners:
            zero = editor.integer(32, 0)
            stack = Stack(code.variable(self._bytes), zero, code.variable(self.word))
            code.do(op.Store, stack.culprit, zero)
            self._memories.append(stack.memory)
            return stack
        stack = Stack(*editor.new_ids(len(Stack._fields)))
        memory, culprit = (editor.pointer_type(Space.FUNCTION, t) for t in (self._bytes, self.word))
        for result, type_id in zip(stack, (memory, self.word, culprit), strict=True):
            self._program.values[result] = Instruction(
                op.FunctionParameter, type_id, result, [], ()
            )
            function.parameters.append(self._program.values[result])
        if len(function.parameters) > _MOST_PARAMETERS:
            what = "has no room among its parameters for the stack, or leads to one that is"
            raise cycles.refusal(self._program, function.id, what, "pass it fewer arguments")
        types = (each.type for each in function.parameters)
        function.head.function_type = editor.type(op.TypeFunction, function.head.type, *types)
        return stack

    def pass_through(self, result: int) -> None:
        """For a function that is in no cycle."""
        if result not in self._users:
            return
        function, stop = self._program.function(result), self._program.editor.new_id()
        code = Builder(self._program, function)
        first = next(
            each for each in function.instructions() if each.opcode not in groups.VARIABLES
        )
        for _ in code.visit(lambda each: each is first):
            stack = self.provide(code)
            code.keep(first)
        for call in code.visit(self.is_taken_by):
            self.call(code, call, stack, stop)
        code.start(stop)
        self.give_up(code, stack)

    def is_taken_by(self, each: Instruction) -> bool:
        return each.opcode == op.FunctionCall and each.function in self.takers

    def call(self, code: Builder, call: Instruction, stack: Stack, stop: int) -> None:
        """Makes a call with the stack, and goes to `stop` if that overflowed."""
        code.value(op.FunctionCall, call.type, *call.inputs(), *stack, result=call.id)
        onward = code.editor.new_id()
        is_sound = code.equals(code.load(stack.culprit), 0)
        code.do(op.BranchConditional, is_sound, onward, stop, *ENDS_THREAD)
        code.start(onward)

    def give_up(self, code: Builder, stack: Stack) -> None:
        """Returns after an overflow."""
        program, function = self._program, code.function
        if function.id in self._owners:
            reporter = self._reporter.function
            code.value(op.FunctionCall, reporter.head.type, reporter.id, code.load(stack.culprit))
        if abort := _idle_abort(program, function):
            _, *rest = abort.arguments
            code.value(
                op.FunctionCall, abort.type, abort.function, code.editor.integer(32, 1), *rest
            )
        is_void = program.definition(function.head.type).opcode == op.TypeVoid
        code.leave(0 if is_void else program.constant(op.Undef, function.head.type))

    def number(self, name: str) -> int:
        """What stands for a function in `Stack.culprit`."""
        return self._culprits.setdefault(name, len(self._culprits) + 1)

    def finish(self) -> None:
        code = self._reporter
        (culprit,) = code.function.parameters
        for name, number in self._culprits.items():
            chosen, following = code.editor.new_ids(2)
            code.do(op.BranchConditional, code.equals(culprit.id, number), chosen, following)
            code.start(chosen)
            message = (
                f"globargs: error: {show(name)[:_LONGEST_NAME]} overflowed the stack of "
                f"{self.size} bytes; set {sizes.STACK.variable} higher for the step that repairs "
                "the kernels (wrap, run, lower or Python)\n"
            )
            code.standard(std.printf, self.word, code.text(message.replace("%", "%%").encode()))
            code.do(op.Branch, following)
            code.start(following)
        code.leave()
        for memory in self._memories:
            code.editor.add(op.Decorate, memory, Decoration.ALIGNMENT, self.align)


def owners(program: Program) -> set[int]:
    """The kernels. PoCL launches the function of that name, where an entry point wraps one."""
    outline = program.outline
    return {*outline.entry_points} | {
        callee
        for entry in outline.entry_points
        for callee in outline.callees[entry]
        if program.index.symbol(callee) in outline.kernel_names(entry)
    }


def _idle_abort(program: Program, function: Function) -> Instruction | None:
    """The call that llvm/passes/abort_flag.py puts at the start of a kernel."""
    for each in function.blocks[0].instructions:
        if (
            each.opcode == op.FunctionCall
            and program.index.symbol(each.function) == tables.ABORT_IF
        ):
            return each
    return None
