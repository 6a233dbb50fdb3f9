"""No driver calls through a pointer. The LLVM pass of the same name does the same for bitcode."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from globargs.model import tables
from globargs.model.target import Obstacle, Target, Unrepairable
from globargs.plan import dispatch
from globargs.spirv.analysis import pointers
from globargs.spirv.binary import op
from globargs.spirv.binary.editor import instruction, string
from globargs.spirv.binary.enums import Decoration, Space
from globargs.spirv.binary.named import Operands
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.code import Function, Instruction
from globargs.spirv.ir.program import Program

SUMMARY = "numbers the functions whose address is taken, and calls them through a switch"


def run(program: Program, target: Target) -> bool:
    index, outline = program.index, program.outline
    addresses = {each.id: each.function for each in index.each(op.ConstantFunctionPointerINTEL)}
    names = {function: outline.name(function) for function in outline.functions}
    functions = {result: program.function(result) for result in outline.bodies}
    # llvm-spirv 15 compares a function itself.
    casts = [c for f in functions.values() for c in f.instructions(op.ConvertPtrToU)]
    casts = [cast for cast in casts if cast.pointer in names]
    taken = sorted({*addresses.values(), *(cast.pointer for cast in casts)})
    by_name = dispatch.numbers(names[function] for function in taken)
    numbers = {function: by_name[names[function]] for function in taken}
    for cast in casts:
        number = program.editor.integer(program.bits(cast.type), numbers[cast.pointer])
        cast.opcode, cast.operands = op.CopyObject, [number]
    _check_nulls(program, functions)
    _redeclare(program, {address: numbers[function] for address, function in addresses.items()})

    fitting = defaultdict(list)
    for result in taken:
        fitting[_signature(program, _declared_types(program, result))].append(result)
    switches = _Switches(program, numbers)
    for function in functions.values():
        for call in function.instructions(op.FunctionPointerCallINTEL):
            cases = fitting[_signature(program, _types(program, call))]
            call.operands.insert(0, switches.get(call, cases))
            call.opcode, call.id_positions = op.FunctionCall, range(len(call.operands))
    for kernel in outline.entry_points.keys() - set[int]().union(*outline.callees.values()):
        _take_numbers(program, functions[kernel])
    return True


def _take_numbers(program: Program, kernel: Function) -> None:
    """A runtime would take a pointer parameter for memory, and the driver would refuse it."""
    editor = program.editor
    for place, old in enumerate(kernel.parameters):
        if program.space(old.type) == Space.FUNCTION and old.id not in program.index.by_value:
            word = program.address_type
            number = Instruction(op.FunctionParameter, word, editor.new_id(), [], ())
            kernel.parameters[place] = number
            code = kernel.blocks[0].instructions
            start = next(at for at, each in enumerate(code) if each.opcode != op.Variable)
            code.insert(start, Instruction(op.ConvertUToPtr, old.type, old.id, [number.id], (0,)))
            types = (each.type for each in kernel.parameters)
            kernel.head.function_type = editor.type(op.TypeFunction, kernel.head.type, *types)
            for at in program.decorations(old.id):
                editor.remove(at)
            _forget_namesake(program, kernel)


def _forget_namesake(program: Program, kernel: Function) -> None:
    """PoCL would launch the function that has the kernel's name, with its old parameters."""
    index, outline = program.index, program.outline
    names = outline.kernel_names(kernel.id)
    for callee in outline.callees[kernel.id]:
        if index.symbol(callee) in names:
            for marks in index.decorated(Decoration.LINKAGE), index.names:
                if callee in marks:
                    program.editor.remove(marks[callee])


def _types(program: Program, call: Instruction) -> list[int]:
    return [call.type, *map(program.type_of, call.arguments)]


def _declared_types(program: Program, function: int) -> list[int]:
    """Of its result and its parameters, whether it has a body or not."""
    declared = program.definition(program.definition(function).function_type)
    return [declared.return_type, *declared.parameter_types]


def _signature(program: Program, types: Sequence[int]) -> tuple[object, ...]:
    """The translator guesses what a pointer points to, and not the same way everywhere."""
    return tuple(each if (space := program.space(each)) is None else (space,) for each in types)


def _is_private_null(program: Program, value: int) -> bool:
    return program.space_of(value) == Space.FUNCTION and pointers.is_null(program, value)


def _check_nulls(program: Program, functions: Mapping[int, Function]) -> None:
    """A null private pointer becomes 0, as the host writes it. A variable may lie there too."""
    for result, function in functions.items():
        for each in function.instructions(op.Phi, op.Select, op.PtrEqual, op.IEqual, op.INotEqual):
            sides = pointers.compared(program, each) or each.inputs()
            roots = [program.definition(pointers.root(program, side)) for side in sides]
            is_data = Space.FUNCTION in [r.storage_class for r in roots if r.opcode == op.Variable]
            if is_data and any(_is_private_null(program, side) for side in sides):
                name = program.outline.name(result)
                cause = f"{name!r} has null private pointers beside pointers to functions"
                raise Unrepairable(
                    Obstacle(name, cause, "lower its bitcode, or use `globargs wrap`")
                )


def _redeclare(program: Program, numbers: Mapping[int, int]) -> None:
    """Pointers to functions become private pointers to bytes, made from numbers."""
    index, editor = program.index, program.editor
    byte, word = editor.integer_type(8), program.address_type
    first = min(index.find(op.TypeVoid, op.TypeInt, op.TypeFloat, op.TypeBool))
    for each in dict.fromkeys((byte, word)):
        editor.insert(first, program.definition(each).words())
        if editor.declared.pop(each, None) is None:
            editor.remove(index.declared[each])
    for pointer in index.each(op.TypePointer):
        is_code = pointer.storage_class == Space.CODE
        if is_code or program.definition(pointer.pointee).opcode == op.TypeFunction:
            program.redeclare(pointer.id, op.TypePointer, Space.FUNCTION, byte)
    nulls = index.by_id(index.declarations(op.ConstantNull))
    zeros = {null: 0 for null in nulls if _is_private_null(program, null)}
    for address, number in (zeros | dict(numbers)).items():
        integer, literal = editor.new_id(), (number, 0)[: program.address_bits // 32]
        editor.insert(index.declared[address], instruction(op.Constant, word, integer, *literal))
        program.redeclare(address, op.SpecConstantOp, op.ConvertUToPtr, integer)
    marks = (Decoration.REFERENCED_INDIRECTLY, Decoration.ARGUMENT_ATTRIBUTE)
    for at in index.where(Operands.decoration, marks, index.find(op.Decorate)):
        editor.remove(at)
    program.withdraw(["FunctionPointersINTEL", "IndirectReferencesINTEL"])


class _Switches:
    def __init__(self, program: Program, numbers: Mapping[int, int]) -> None:
        self._program = program
        self._numbers = numbers
        self._known: dict[tuple[object, ...], int] = {}

    def get(self, call: Instruction, cases: Sequence[int]) -> int:
        types = [call.type, *map(self._program.type_of, call.operands)]
        key = (*types, *cases)
        if key not in self._known:
            self._known[key] = result = self._build(types, cases)
            name = f"{tables.DISPATCH_PREFIX}{len(self._known)}"
            self._program.editor.add(op.Name, result, *string(name))
        return self._known[key]

    def _build(self, types: list[int], cases: Sequence[int]) -> int:
        program, returned = self._program, types[0]
        code = Builder.new_function(program, *types)
        pointer, *arguments = (parameter.id for parameter in code.function.parameters)
        is_void = program.definition(returned).opcode == op.TypeVoid
        bits = code.address(pointer)
        low = code.compute(op.BitwiseAnd, bits, code.like(bits, (1 << dispatch.NUMBER_BITS) - 1))
        for callee in cases:
            chosen, following = program.editor.new_ids(2)
            code.do(
                op.BranchConditional, code.equals(low, self._numbers[callee]), chosen, following
            )
            code.start(chosen)
            given, *wanted = _declared_types(program, callee)
            passed = [code.cast(op.Bitcast, *pair) for pair in zip(wanted, arguments, strict=True)]
            result = code.value(op.FunctionCall, given, callee, *passed)
            code.leave(0 if is_void else code.cast(op.Bitcast, returned, result))
            code.start(following)
        code.leave(0 if is_void else program.null(returned))
        return code.function.id
