"""What a function computes on entry: the addresses of globals, and constants made from them."""

from collections.abc import Mapping, Set
from typing import NamedTuple

from globargs.model.facts import Slot
from globargs.spirv.analysis.chains import Operation
from globargs.spirv.analysis.symbols import Symbols
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.editor import Code, Editor
from globargs.spirv.binary.enums import ALIGNED_ACCESS, Space
from globargs.spirv.binary.index import malformed
from globargs.spirv.binary.outline import Body
from globargs.support.errors import Bug
from globargs.support.names import show

_AMONG_VARIABLES = (*groups.VARIABLES, op.Line, op.NoLine)


class Pointer(NamedTuple):
    id: int
    space: int
    pointee: int
    type: int


class Context(NamedTuple):
    """What the frames of one rewrite share."""

    symbols: Symbols
    editor: Editor
    slots: Mapping[str, Slot]
    converted: Mapping[int, tuple[Slot, int, int]]
    """By variable, its slot, its type and its storage class."""
    expanded: Set[int]
    """The constants that functions must compute for themselves."""


class Frame(Code):
    def __init__(self, context: Context, body: Body, arguments: Mapping[str, int]) -> None:
        super().__init__(context.editor)
        self._context = context
        self._symbols = context.symbols
        self._body = body
        self.arguments = arguments
        """The ids of the added parameters."""
        self._values: dict[int, int] = {}
        self.constants: set[int] = set()
        """The variables and constants that the new instructions name as they are."""
        self._bits = 8 * context.symbols.types.pointer_size

    def argument(self, name: str) -> int:
        if name not in self.arguments:
            function = show(self._symbols.function_names[self._body.id])
            raise Bug.saying(f"{function} needs {show(name)}, which it is not given")
        return self.arguments[name]

    def address(self, slot: Slot) -> Pointer:
        editor = self.editor
        type_id = editor.byte_pointer
        result = self.argument(slot.argument)
        if slot.offset:
            offset = editor.integer(self._bits, slot.offset)
            result = self.value(op.InBoundsPtrAccessChain, type_id, result, offset)
        if slot.indirect:
            field = self.value(op.Bitcast, editor.pointer_type(Space.GLOBAL, type_id), result)
            result = self.value(op.Load, type_id, field, ALIGNED_ACCESS, self._bits // 8)
        return Pointer(result, Space.GLOBAL, editor.integer_type(8), type_id)

    def convert(self, pointer: Pointer, type_id: int) -> int:
        """The same address as a pointer of another type, by valid steps."""
        if pointer.type == type_id:
            return pointer.id
        space, pointee = self._symbols.types.pointers[type_id]
        if space == pointer.space:
            return self.value(op.Bitcast, type_id, pointer.id)
        if Space.CONSTANT in (space, pointer.space) or Space.GENERIC not in (space, pointer.space):
            number = self.value(op.ConvertPtrToU, self.editor.integer_type(self._bits), pointer.id)
            return self.value(op.ConvertUToPtr, type_id, self._disguised(number))
        opcode = op.PtrCastToGeneric if space == Space.GENERIC else op.GenericCastToPtr
        return self.value(opcode, type_id, self.pointing_to(pointer, pointee).id)

    def _disguised(self, address: int) -> int:
        """The same number. Mesa folds a bare round trip into a cast between spaces, and crashes."""
        editor = self.editor
        impossible, zero = editor.integer(self._bits, -1), editor.integer(self._bits, 0)
        never = self.value(op.IEqual, editor.type(op.TypeBool), address, impossible)
        return self.value(op.Select, editor.integer_type(self._bits), never, zero, address)

    def pointing_to(self, pointer: Pointer, pointee: int) -> Pointer:
        if pointer.pointee == pointee:
            return pointer
        type_id = self.editor.pointer_type(pointer.space, pointee)
        return Pointer(self.value(op.Bitcast, type_id, pointer.id), pointer.space, pointee, type_id)

    def local(self, root: int) -> int:
        """The function's own value for a converted variable or an expanded constant."""
        values, context = self._values, self._context
        if root in values:
            return values[root]
        if root in context.converted:
            return self._variable(root)
        pending, opened = [root], set()
        while pending:
            result = pending.pop()
            if result in values:
                continue
            if result in context.converted:
                self._variable(result)
                continue
            parts = sorted(self._symbols.expressions[result].difference(values))
            if missing := [p for p in parts if p in context.converted or p in context.expanded]:
                if result in opened:
                    raise malformed(f"%{result} is defined by itself")
                opened.add(result)
                pending += (result, *missing)
            else:
                symbols = self._symbols
                inputs = symbols.inputs(symbols.evaluator.definition(result))
                self.constants.update(part for part in inputs if part not in values)
                values[result] = self._expand(result)
        return values[root]

    def castable(self, named: int, result_type: int) -> int:
        """llvm-spirv lets a cast to generic space change the pointee too, which is invalid."""
        given = self._pointer(self.local(named), self._symbols.evaluator.type_of(named))
        return self.pointing_to(given, self._symbols.types.pointers[result_type][1]).id

    def _variable(self, variable: int) -> int:
        slot, type_id, space = self._context.converted[variable]
        if space == Space.GLOBAL and not slot.offset and not slot.indirect:
            result = self.argument(slot.argument)
            if type_id != self.editor.byte_pointer:
                result = self.value(op.Bitcast, type_id, result)
        else:
            result = self.convert(self.address(slot), type_id)
        self._values[variable] = result
        return result

    def _expand(self, constant: int) -> int:
        evaluator, pointers = self._symbols.evaluator, self._symbols.types.pointers
        operation = evaluator.operation(constant)
        opcode, type_id, operands = operation.opcode, operation.type, operation.operands
        if opcode in groups.COMPOSITES:
            return self._construct(operation)
        is_step = opcode in groups.POINTER_STEPS and type_id in pointers
        if is_step and evaluator.type_of(operation.base) in pointers:
            return self._step(operation, operation.base)
        at = evaluator.definition(constant)
        start = self._symbols.index.end(at) - len(operands) - at
        ids = self._symbols.index.id_offsets(at) or ()
        renamed = [self._values.get(w, w) if i in ids else w for i, w in enumerate(operands, start)]
        return self.value(opcode, type_id, *renamed)

    def _pointer(self, result: int, type_id: int) -> Pointer:
        return Pointer(result, *self._symbols.types.pointers[type_id], type_id)

    def _construct(self, operation: Operation) -> int:
        symbols, pointers = self._symbols, self._symbols.types.pointers
        members = symbols.types.members(symbols.index.definition(operation.type))
        parts = []
        for position, part in enumerate(operation.operands):
            given, wanted = symbols.evaluator.type_of(part), members[position % len(members)]
            part = self._values.get(part, part)
            if given in pointers and wanted in pointers:
                part = self.convert(self._pointer(part, given), wanted)
            parts.append(part)
        replicated = operation.opcode in groups.REPLICATED
        opcode = op.CompositeConstructReplicateEXT if replicated else op.CompositeConstruct
        return self.value(opcode, operation.type, *parts)

    def _step(self, operation: Operation, base: int) -> int:
        """A cast or a chain."""
        editor = self.editor
        given = self._pointer(self._values.get(base, base), self._symbols.evaluator.type_of(base))
        if operation.opcode not in groups.POINTER_CASTS:
            _, source, indices, reached = self._symbols.evaluator.chains.read(operation)
            operands = [self._values.get(index, index) for index in indices]
            if operation.opcode in groups.UNTYPED_CHAINS:
                operands = [source, given.id, *operands]
            else:
                reached = reached or editor.integer_type(8)
                operands = [self.pointing_to(given, source or reached).id, *operands]
            type_id = editor.pointer_type(given.space, reached)
            result = self.value(operation.opcode, type_id, *operands)
            given = Pointer(result, given.space, reached, type_id)
        return self.convert(given, operation.type)

    def place(self) -> None:
        """Puts the instructions after the function's variables, which have to come first."""
        index = self._symbols.index
        at = position = index.end(self._body.label)
        while (opcode := index.opcode(at)) in _AMONG_VARIABLES or index.is_debug(at):
            at = index.end(at)
            if opcode in groups.VARIABLES:
                position = at
        self.editor.insert(position, self.words, first=True)
