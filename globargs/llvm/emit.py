"""Synthetic kernels as LLVM IR."""

from collections.abc import Sequence

from globargs.llvm.builder import Builder, Dialect
from globargs.llvm.index import Index
from globargs.llvm.types import CONSTANT
from globargs.model import synthetic


def kernels(index: Index, dialect: Dialect, wanted: Sequence[synthetic.Kernel]) -> str:
    emitter = _Emitter(index, dialect)
    functions = [emitter.kernel(kernel) for kernel in wanted]
    arrays = []
    for numbers, symbol in emitter.arrays.items():
        elements = ", ".join(f"i64 {number}" for number in numbers)
        array = f"[{len(numbers)} x i64] [{elements}]"
        arrays.append(f"{symbol} = private addrspace({CONSTANT}) constant {array}, align 8")
    return index.spliced({index.gap: "".join(f"\n{text}" for text in [*arrays, *functions])})


class _Emitter:
    def __init__(self, index: Index, dialect: Dialect) -> None:
        self._index = index
        self._dialect = dialect
        self._builder = Builder(dialect, "%v")
        self._counter = ""
        self._taken: set[str] = set()
        self.arrays: dict[tuple[int, ...], str] = {}

    def kernel(self, kernel: synthetic.Kernel) -> str:
        builder = self._builder = Builder(self._dialect, "%v")
        pointer = self._dialect.bytes_pointer
        parameters = []
        for position, kind in enumerate(kernel.parameters):
            if kind == "pointer":
                parameters.append(f"{pointer} %pointer{position}")
                builder.do(f"%argument{position} = ptrtoint {pointer} %pointer{position} to i64")
            else:
                parameters.append(f"i64 %argument{position}")
        block = "%entry"
        for statement in kernel.body:
            if isinstance(statement, synthetic.Loop):
                block = self._loop(statement, block)
            elif isinstance(statement, synthetic.Call):
                # LLVM 22 forbids a call with a kernel's convention. No optimiser comes after us.
                builder.do(f"call spir_func void {self._index.symbol(statement.name)}()")
            else:
                self._store(statement)
        header = (
            f"define spir_kernel void {self._index.symbol(kernel.name)}({', '.join(parameters)})"
        )
        return "\n".join([f"{header} {{", "entry:", *builder.lines, "  ret void", "}"])

    def _loop(self, loop: synthetic.Loop, before: str) -> str:
        builder = self._builder
        times = self._value(loop.times)
        test, body, after, following = (builder.fresh() for _ in range(4))
        builder.do(f"br label {test}\n{test[1:]}:")
        self._counter = builder.value(f"phi i64 [ 0, {before} ], [ {following}, {body} ]")
        goes_on = builder.value(f"icmp ult i64 {self._counter}, {times}")
        builder.do(f"br i1 {goes_on}, label {body}, label {after}\n{body[1:]}:")
        for store in loop.body:
            self._store(store)
        builder.do(f"{following} = add i64 {self._counter}, 1")
        builder.do(f"br label {test}\n{after[1:]}:")
        return after

    def _store(self, store: synthetic.Store) -> None:
        value = self._value(store.value)
        if store.width < 8:
            value = self._builder.value(f"trunc i64 {value} to i{8 * store.width}")
        self._builder.do(
            f"store i{8 * store.width} {value}, {self._place(store.address, store.width)}"
        )

    def _place(self, address: synthetic.Value, width: int) -> str:
        pointer = self._dialect.pointer(f"i{8 * width}")
        name = self._builder.value(f"inttoptr i64 {self._value(address)} to {pointer}")
        return f"{pointer} {name}, align {width}"

    def _value(self, value: synthetic.Value) -> str:
        builder = self._builder
        match value:
            case int():
                return str(value % (1 << 64))
            case synthetic.Argument(position):
                return f"%argument{position}"
            case synthetic.Counter():
                return self._counter
            case synthetic.AddressOf(name):
                variable = self._index.variables[self._index.symbol(name)]
                pointer = self._dialect.pointer(
                    self._index.types.text_at(variable.rest), variable.space
                )
                return builder.value(f"ptrtoint {pointer} {variable.symbol} to i64")
            case synthetic.Binary(operator, left, right):
                return builder.value(f"{operator} i64 {self._value(left)}, {self._value(right)}")
            case synthetic.Load(address, width):
                loaded = builder.value(f"load i{8 * width}, {self._place(address, width)}")
                return loaded if width == 8 else builder.value(f"zext i8 {loaded} to i64")
            case synthetic.Element(numbers, position):
                return self._element(numbers, self._value(position))

    def _element(self, numbers: tuple[int, ...], position: str) -> str:
        if numbers not in self.arrays:
            name = f"__globargs_data_{len(self.arrays)}"
            self.arrays[numbers] = self._index.fresh_symbol(name, self._taken)
        array = f"[{len(numbers)} x i64]"
        base = f"{self._dialect.pointer(array, CONSTANT)} {self.arrays[numbers]}"
        place = self._builder.value(
            f"getelementptr inbounds {array}, {base}, i64 0, i64 {position}"
        )
        return self._builder.value(
            f"load i64, {self._dialect.pointer('i64', CONSTANT)} {place}, align 8"
        )
