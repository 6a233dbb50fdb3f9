"""What a case writes with: instructions, the numbers that they start from, and the right answers.

All cases of a kernel share one buffer, in which each has a part of its own.
"""

import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from globargs.checks import samples, types
from globargs.checks.answers import Answer, exactly
from globargs.checks.types import BOOL, I8, I32, I64, Array, Type
from globargs.spirv.binary.enums import Scope

ALIGNMENT = 128
_FENCE_ALL = 0x8 | 0x100 | 0x200


class Value(NamedTuple):
    id: str
    type: Type

    def __str__(self) -> str:
        return self.id


class Column(NamedTuple):
    """An array in the case's part of the buffer."""

    offset: int
    type: Type
    rows: int

    def read(self, memory: bytes) -> Array:
        part = memory[self.offset : self.offset + self.rows * self.type.size]
        return np.frombuffer(part, self.type.dtype).reshape(self.rows, -1)[:, : self.type.lanes]


class Setting(NamedTuple):
    """What cases must agree on to share a kernel."""

    grid: tuple[int, ...] = (256,)
    block: tuple[int, ...] = (64,)
    modes: tuple[str, ...] = ()
    """The kernel's execution modes."""
    version: int = 4
    """Of SPIR-V 1."""
    managed: str = ""
    """`Shared` or `Host`, for unified memory, which the host neither maps nor copies."""


class Case(NamedTuple):
    name: str
    """It starts with what is being checked, as the table of evidence names it."""
    write: Callable[["Code"], None]
    setting: Setting = Setting()


class Code:
    """In the text of an instruction, an id that starts with `%.` belongs to this case alone."""

    def __init__(self, case: Case, seed: int) -> None:
        self.case = case
        self.items = int(np.prod(case.setting.grid))
        self.block = int(np.prod(case.setting.block))
        self.random = np.random.default_rng([seed, zlib.crc32(case.name.encode())])
        self.headings: list[str] = []
        self.notes: list[str] = []
        self.annotations: list[str] = []
        self.declarations: list[str] = []
        self.variables: list[str] = []
        self.body: list[str] = []
        self.functions: list[str] = []
        self.memory = bytearray()
        self.local_bytes = 0
        self.cost = 1
        """Roughly how long it takes to compile."""
        self.prints = ""
        self.item = Value("%item", I64)
        """The work-item's number in the whole grid, and then in its block."""
        self.local_item = Value("%local_item", I64)
        self._inputs: list[Array] = []
        self._expected: list[tuple[Column, Callable[[bytes], Answer]]] = []
        self._ids = 0

    def require(self, capability: str, extension: str = "") -> None:
        self.headings.append(f"OpCapability {capability}")
        if extension:
            self.headings.append(f'OpExtension "{extension}"')

    def use(self, *needed: Type) -> None:
        self.declarations += [line for type_ in needed for line in type_.lines]

    def new(self, type_: Type) -> Value:
        self.use(type_)
        self._ids += 1
        return Value(f"%.{self._ids}", type_)

    def declare(self, opcode: str, type_: Type, *operands: object) -> Value:
        result = self.new(type_)
        self.declarations.append(_line(f"{result} = Op{opcode}", type_, *operands))
        return result

    def number(self, type_: Type, number: float) -> Value:
        """A constant, with the same number in each lane."""
        self.use(type_)
        text = float(number).hex() if type_.kind == "f" else str(int(number) % (1 << type_.bits))
        result = Value(f"%{type_.name}_{re.sub('[+.]', '_', text).replace('-', 'm')}", type_)
        if type_.lanes > 1:
            parts = [self.number(type_.element, number)] * type_.lanes
            self.declarations.append(_line(f"{result} = OpConstantComposite", type_, *parts))
        else:
            self.declarations.append(f"{result} = OpConstant {type_} {text}")
        return result

    def word(self, number: int) -> Value:
        return self.number(I32, number)

    def do(self, opcode: str, *operands: object) -> None:
        self.body.append(_line(f"Op{opcode}", *operands))

    def op(self, opcode: str, type_: Type, *operands: object) -> Value:
        """A name in lower case is an instruction of OpenCL.std."""
        result = self.new(type_)
        start = ("OpExtInst", type_, "%std", opcode) if opcode.islower() else (f"Op{opcode}", type_)
        self.body.append(_line(f"{result} =", *start, *operands))
        return result

    def decorate(self, target: object, *decoration: object) -> None:
        self.annotations.append(_line("OpDecorate", target, *decoration))

    def barrier(self) -> None:
        scope = self.word(Scope.WORKGROUP)
        self.do("ControlBarrier", scope, scope, self.word(_FENCE_ALL))

    def names(self, count: int) -> list[str]:
        """Ids for labels, and for values that are used before they are defined."""
        self._ids += count
        return [f"%.{self._ids - place}" for place in range(count)]

    def begin(self, label: str) -> None:
        self.body.append(f"{label} = OpLabel")

    def go_to(self, label: str) -> None:
        self.do("Branch", label)
        self.begin(label)

    @contextmanager
    def when(self, condition: Value) -> Iterator[None]:
        then, after = self.names(2)
        self.do("BranchConditional", condition, then, after)
        self.begin(then)
        yield
        self.go_to(after)

    def equals(self, value: Value, number: int) -> Value:
        return self.op("IEqual", BOOL, value, self.number(value.type, number))

    @contextmanager
    def function(
        self, returned: Type, *taken: Type, control: str = "None"
    ) -> Iterator[list[Value]]:
        """Gives the new function and its parameters. What is written meanwhile is its body."""
        signature, outer = types.function(returned, *taken), (self.variables, self.body)
        self.use(signature)
        function, *parameters = values = [self.new(type_) for type_ in (returned, *taken)]
        self.variables, self.body = [], []
        yield values
        self.functions += [
            f"{function} = OpFunction {returned} {control} {signature}",
            *(f"{each} = OpFunctionParameter {each.type}" for each in parameters),
            f"{self.names(1)[0]} = OpLabel",
            *self.variables,
            *self.body,
            "OpFunctionEnd",
        ]
        self.variables, self.body = outer

    def call(self, function: Value, *arguments: Value) -> Value:
        return self.op("FunctionCall", function.type, function, *arguments)

    def built_in(self, name: str, type_: Type) -> Value:
        pointer, variable = types.pointer("input", type_), f"%{name}"
        self.use(pointer)
        self.declarations.append(f"{variable} = OpVariable {pointer} Input")
        self.decorate(variable, "BuiltIn", name)
        self.decorate(variable, "Constant")
        self.decorate(variable, "LinkageAttributes", f'"__spirv_BuiltIn{name}"', "Import")
        return self.op("Load", type_, variable)

    def private(self, held: Type, *initial: Value) -> Value:
        result = self.new(types.pointer("private", held))
        self.variables.append(_line(f"{result} = OpVariable", result.type, "Function", *initial))
        return result

    def local(self, held: Type, length: int) -> Value:
        """The first element of a new array in local memory."""
        self.local_bytes += length * (held.size or ALIGNMENT)
        whole = types.pointer("local", types.array(held, length))
        variable = self.declare("Variable", whole, "Workgroup")
        return self.op("InBoundsAccessChain", types.pointer("local", held), variable, self.word(0))

    def text(self, text: str) -> Value:
        """A string in constant memory."""
        data = [self.number(I8, byte) for byte in text.encode() + b"\0"]
        held = types.array(I8, len(data))
        initial = self.declare("ConstantComposite", held, *data)
        whole = self.declare(
            "Variable", types.pointer("constant", held), "UniformConstant", initial
        )
        first = types.pointer("constant", I8)
        return self.op("InBoundsPtrAccessChain", first, whole, self.word(0), self.word(0))

    def column(self, type_: Type, values: Array | None = None, rows: int = 0) -> Column:
        """Without values, it is filled with a pattern that is seldom a right answer."""
        column = Column(
            len(self.memory), type_, (rows or self.items) if values is None else len(values)
        )
        padded = np.full((column.rows, type_.size), 0xA5, np.uint8).view(type_.dtype)
        if values is not None:
            padded[:, : type_.lanes] = values
        self.memory += padded.tobytes() + bytes(-padded.nbytes % ALIGNMENT)
        return column

    def start(self, column: Column, space: str = "global") -> Value:
        """The address of its first row. Constant memory has a copy of the buffer."""
        offset = self.number(I64, column.offset)
        first = self.op("InBoundsPtrAccessChain", types.pointer(space, I8), f"%.{space}", offset)
        wanted = types.pointer(space, column.type)
        return first if column.type == I8 else self.op("Bitcast", wanted, first)

    def step(self, pointer: Value, count: Value) -> Value:
        return self.op("InBoundsPtrAccessChain", pointer.type, pointer, count)

    def given(self, type_: Type, values: Array, *, is_operand: bool = True) -> Value:
        """Each work-item's own row, which the compiler cannot know. Messages show the operands."""
        if type_.kind == "b":
            byte = self.given(I8.times(type_.lanes), values, is_operand=is_operand)
            return self.op("INotEqual", type_, byte, self.number(byte.type, 0))
        if is_operand:
            self._inputs.append(values)
        return self.op("Load", type_, self.step(self.start(self.column(type_, values)), self.item))

    def hidden(self, type_: Type, number: float) -> Value:
        """Like `number`, but the compiler cannot know it."""
        return self.given(type_, np.full((self.items, 1), number), is_operand=False)

    def below(self, limit: int, type_: Type = I32) -> tuple[Value, Array]:
        values = self.random.integers(0, limit, (self.items, type_.lanes))
        return self.given(type_, values), values

    def samples(self, *wanted: Type) -> list[Array]:
        return samples.operands(self.random, self.items, wanted)

    def sample(self, type_: Type) -> tuple[Value, Array]:
        """In no order, so that two of them differ."""
        values = self.random.permutation(self.samples(type_)[0])
        return self.given(type_, values), values

    def record(self, value: Value) -> Column:
        if value.type.kind == "b":
            byte = I8.times(value.type.lanes)
            value = self.op("Select", byte, value, self.number(byte, 1), self.number(byte, 0))
        column = self.column(value.type)
        self.do("Store", self.step(self.start(column), self.item), value)
        return column

    def expect(self, result: Value | Column, answer: Answer | Array) -> None:
        self.expect_later(result, lambda _: answer if callable(answer) else exactly(answer))

    def expect_later(self, result: Value | Column, answer: Callable[[bytes], Answer]) -> None:
        """For an answer that depends on what else the kernel left in the buffer."""
        self._expected.append(
            (self.record(result) if isinstance(result, Value) else result, answer)
        )

    def mistake(self, memory: bytes) -> str:
        """The first wrong value in the case's part of the buffer, in words. Empty if none."""
        for number, (column, answer) in enumerate(self._expected, 1):
            found = column.read(memory)
            is_right, wanted = answer(memory)(found)
            if not is_right.all():
                row, lane = np.argwhere(~is_right)[0]
                operands = [a[row, lane % a.shape[1]] for a in self._inputs if len(a) == len(found)]
                return (
                    f"{found[row, lane]!s} for {wanted[row, lane]!s}"
                    + f" from {', '.join(map(str, operands[:3]))}" * bool(operands)
                    + f" in result {number}" * (len(self._expected) > 1)
                    + f" ({(~is_right).sum()} of {is_right.size} wrong)"
                )
        return ""


def _line(*parts: object) -> str:
    return " ".join(map(str, parts))
