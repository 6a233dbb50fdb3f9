"""Emitting the helper kernels of `globargs.synthetic`."""

from collections.abc import Sequence

from globargs.model import synthetic
from globargs.spirv.analysis.symbols import Symbols
from globargs.spirv.binary import op
from globargs.spirv.binary.editor import Code, Editor, string
from globargs.spirv.binary.enums import ALIGNED_ACCESS, KERNEL_MODEL, LISTS_EVERY_VARIABLE, Space
from globargs.support.errors import Error
from globargs.support.names import show

_OPERATORS = {"add": op.IAdd, "mul": op.IMul, "and": op.BitwiseAnd}


def add_kernels(symbols: Symbols, kernels: Sequence[synthetic.Kernel]) -> bytes:
    editor = Editor(symbols.index)
    variables = {name: result for result, name in symbols.names.items()}
    arrays: dict[tuple[int, ...], int] = {}
    for kernel in kernels:
        _Emitter(editor, variables, arrays).emit(kernel)
    return editor.finish()


class _Emitter(Code):
    def __init__(
        self, editor: Editor, variables: dict[str, int], arrays: dict[tuple[int, ...], int]
    ) -> None:
        super().__init__(editor)
        self._variables = variables
        self._arrays = arrays
        self._long = editor.integer_type(64)
        self._arguments: list[int] = []
        self._interface: dict[int, None] = {}
        self._block = self._counter = 0

    def emit(self, kernel: synthetic.Kernel) -> None:
        editor = self.editor
        void = editor.type(op.TypeVoid)
        types = [editor.byte_pointer if p == "pointer" else self._long for p in kernel.parameters]
        function = self.value(op.Function, void, 0, editor.type(op.TypeFunction, void, *types))
        parameters = [self.value(op.FunctionParameter, type_id) for type_id in types]
        self._start_block(editor.new_id())
        for type_id, result in zip(types, parameters, strict=True):
            is_number = type_id == self._long
            self._arguments.append(
                result if is_number else self.value(op.ConvertPtrToU, self._long, result)
            )
        for statement in kernel.body:
            if isinstance(statement, synthetic.Loop):
                self._loop(statement)
            elif isinstance(statement, synthetic.Call):
                raise Error(
                    "has constructors, which chipStar's runtime cannot run", "lower its bitcode"
                )
            else:
                self._store(statement)
        self.do(op.Return)
        self.do(op.FunctionEnd)
        editor.add_function(self.words)
        interface = self._interface if editor.index.version >= LISTS_EVERY_VARIABLE else ()
        editor.add(op.EntryPoint, KERNEL_MODEL, function, *string(kernel.name), *interface)

    def _start_block(self, label: int) -> None:
        self.do(op.Label, label)
        self._block = label

    def _loop(self, loop: synthetic.Loop) -> None:
        editor = self.editor
        times, before = self._evaluate(loop.times), self._block
        test, body, after, following = editor.new_ids(4)
        self.do(op.Branch, test)
        self._start_block(test)
        self._counter = self.value(
            op.Phi, self._long, editor.integer(64, 0), before, following, body
        )
        more = self.value(op.ULessThan, editor.type(op.TypeBool), self._counter, times)
        self.do(op.BranchConditional, more, body, after)
        self._start_block(body)
        for store in loop.body:
            self._store(store)
        self.do(op.IAdd, self._long, following, self._counter, editor.integer(64, 1))
        self.do(op.Branch, test)
        self._start_block(after)

    def _store(self, store: synthetic.Store) -> None:
        pointer, value = self._pointer(store.address, store.width), self._evaluate(store.value)
        if store.width != 8:
            value = self.value(op.UConvert, self.editor.integer_type(8 * store.width), value)
        self.do(op.Store, pointer, value, ALIGNED_ACCESS, store.width)

    def _pointer(self, address: synthetic.Value, width: int) -> int:
        type_id = self.editor.pointer_type(Space.GLOBAL, self.editor.integer_type(8 * width))
        return self.value(op.ConvertUToPtr, type_id, self._evaluate(address))

    def _evaluate(self, value: synthetic.Value) -> int:
        editor, long = self.editor, self._long
        match value:
            case synthetic.Argument(position):
                return self._arguments[position]
            case synthetic.Counter():
                return self._counter
            case synthetic.AddressOf(name):
                if name not in self._variables:
                    raise Error(f"has no variable {show(name)}", "check the name")
                self._interface[self._variables[name]] = None
                return self.value(op.ConvertPtrToU, long, self._variables[name])
            case synthetic.Binary(operator, left, right):
                return self.value(_OPERATORS[operator], long, *map(self._evaluate, (left, right)))
            case synthetic.Load(address, width):
                pointer, held = self._pointer(address, width), editor.integer_type(8 * width)
                loaded = self.value(op.Load, held, pointer, ALIGNED_ACCESS, width)
                return loaded if width == 8 else self.value(op.UConvert, long, loaded)
            case synthetic.Element(numbers, position):
                return self._element(numbers, self._evaluate(position))
        return editor.integer(64, value)

    def _element(self, numbers: tuple[int, ...], position: int) -> int:
        editor = self.editor
        if numbers not in self._arrays:
            self._arrays[numbers] = editor.constant_variable(64, numbers or (0,))
        self._interface[self._arrays[numbers]] = None
        type_id = editor.pointer_type(Space.CONSTANT, self._long)
        operands = (self._arrays[numbers], editor.integer(64, 0), position)
        pointer = self.value(op.InBoundsPtrAccessChain, type_id, *operands)
        return self.value(op.Load, self._long, pointer, ALIGNED_ACCESS, 8)
