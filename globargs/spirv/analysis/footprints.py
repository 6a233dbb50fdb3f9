"""What each kernel may read and write: through its arguments, and through pointers that it loads.

Each access is traced back to where its address came from. Whatever is not understood counts as a
write through every pointer that it takes, and as a load of its result.
"""

from collections import defaultdict

from globargs.spirv.binary import groups, op, std
from globargs.spirv.binary.enums import Space
from globargs.spirv.binary.index import Index
from globargs.spirv.binary.outline import Outline
from globargs.spirv.ir.code import Function, Instruction
from globargs.spirv.ir.program import Program

READ, WRITE = 1, 2

_NEVER_SHARED = (Space.FUNCTION, Space.LOCAL, Space.INPUT)
_CHAINS = (*groups.TYPED_CHAINS, *groups.UNTYPED_CHAINS)
_LIFETIMES = (op.LifetimeStart, op.LifetimeStop)
_TOUCH_NOTHING = frozenset(
    {
        *groups.POINTER_STEPS,
        *_LIFETIMES,
        *(op.Phi, op.Select, op.ReturnValue, op.ConvertPtrToU, op.Variable),
        *(op.PtrEqual, op.PtrNotEqual, op.PtrDiff, op.CompositeConstruct, op.CompositeInsert),
    }
)
_LOADS = (std.vloadn, std.vload_half, std.vload_halfn, std.vloada_halfn)
_STANDARD_READS = (*_LOADS, std.printf, std.prefetch)
_HOST_ADDRESSES = range(1 << 32, 1 << 56)


def footprints(index: Index) -> dict[str, list[int]]:
    """By kernel: its uses of pointers from memory or from plain values, then of each argument."""
    outline = Outline(index)
    tracer = _Tracer(Program(outline))
    found = {}
    for kernel in outline.entry_points:
        parameters = tracer.program.function(kernel).parameters
        indirect = 0
        for function in outline.reached([kernel]):
            indirect |= tracer.indirect[function]
        for each in parameters:
            if tracer.program.space(each.type) is None:
                indirect |= tracer.uses[each.id]
        uses = [indirect, *(tracer.uses[each.id] for each in parameters)]
        found.update(dict.fromkeys(outline.kernel_names(kernel), uses))
    return found


class _Tracer:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.uses: defaultdict[int, int] = defaultdict(int)
        """By value, what is done to memory at addresses that are made from it."""
        self.indirect: defaultdict[int, int] = defaultdict(int)
        """By function, the same for all the values that it loads."""
        self._sources: defaultdict[int, list[int]] = defaultdict(list)
        self._loaded_in: defaultdict[int, set[int]] = defaultdict(set)
        self._accesses: list[tuple[int, int]] = []
        reached = program.outline.reached(program.outline.entry_points)
        self._functions = {each: program.function(each) for each in sorted(reached)}
        self._constant_addresses = self._find_constant_addresses()
        for function in self._functions.values():
            variables = self._plain_variables(function)
            for each in function.instructions():
                self._note(function, each, variables)
        self._spread()

    def _find_constant_addresses(self) -> set[int]:
        """A program may be built with an address in it."""
        index = self.program.index
        numbers = index.by_id(index.find(op.Constant))
        return {
            *(each for each in numbers if (self.program.number(each) or 0) in _HOST_ADDRESSES),
            *index.by_id(index.find(op.SpecConstant, op.SpecConstantOp)),
        }

    def _plain_variables(self, function: Function) -> dict[int, int]:
        """Those that are only loaded and stored whole, by each of their names."""
        names = {each.id: each.id for each in function.instructions(op.Variable)}
        for each in function.instructions(*groups.POINTER_CASTS) if names else ():
            if each.inputs()[0] in names:
                names[each.id] = names[each.inputs()[0]]
        escaping = set()
        for each in function.instructions() if names else ():
            if each.opcode == op.Store:
                escaping.add(names.get(each.value))
            elif not (each.id in names or each.opcode == op.Load or self._is_remark(each)):
                escaping.update(map(names.get, each.inputs()))
        return {name: variable for name, variable in names.items() if variable not in escaping}

    def _is_remark(self, each: Instruction) -> bool:
        is_extended = each.opcode in groups.EXTENDED
        debug_sets = self.program.index.debug_sets
        return each.opcode in _LIFETIMES or (is_extended and each.extended_set in debug_sets)

    def _note(self, function: Function, each: Instruction, variables: dict[int, int]) -> None:
        inputs = each.inputs()
        if each.opcode == op.FunctionCall and each.function in self._functions:
            for parameter, value in zip(
                self._functions[each.function].parameters, each.arguments, strict=True
            ):
                self._sources[parameter.id].append(value)
            self._sources[each.id].append(each.function)
        elif each.opcode == op.ReturnValue:
            self._sources[function.id] += inputs
        elif each.opcode == op.Store and each.pointer in variables:
            self._sources[variables[each.pointer]].append(each.value)
        elif each.opcode == op.Load and each.pointer in variables:
            self._sources[each.id].append(variables[each.pointer])
        elif each.opcode in _CHAINS and not self._is_constant(each.base):
            self._sources[each.id].append(each.base)
        elif each.opcode == op.Select:
            self._sources[each.id] += each.object_1, each.object_2
        elif each.opcode in _TOUCH_NOTHING or each.opcode in groups.NUMERIC:
            self._sources[each.id] += inputs
        elif not self._is_remark(each):
            self._note_other(function, each)
        for value in self._constant_addresses.intersection(inputs):
            self._loaded_in[value].add(function.id)

    def _is_constant(self, pointer: int) -> bool:
        """Then the address may be all in the offset, as in `(char *)0 + n`."""
        while (made := self.program.definition(pointer)).opcode in groups.POINTER_CASTS:
            pointer = made.inputs()[0]
        return made.opcode in (op.ConstantNull, op.SpecConstantOp, op.ConvertUToPtr)

    def _note_other(self, function: Function, each: Instruction) -> None:
        inputs = each.inputs()
        spaces = {value: space for value in inputs if (space := self._space(value)) is not None}
        if spaces and set(spaces.values()) != {Space.INPUT}:
            self._loaded_in[each.id].add(function.id)
        else:
            self._sources[each.id] += inputs
        for pointer, space in spaces.items():
            if space not in _NEVER_SHARED:
                self._accesses.append((pointer, self._use(each, pointer)))

    def _space(self, value: int) -> int | None:
        """None too for what is not a value, such as a set of instructions or a literal."""
        program = self.program
        is_known = value in program.values or value in program.index.declared
        return program.space_of(value) if is_known else None

    def _use(self, each: Instruction, pointer: int) -> int:
        if each.opcode == op.Store:
            return WRITE if pointer == each.pointer else 0
        if each.opcode in (op.CopyMemory, op.CopyMemorySized):
            return WRITE if pointer == each.destination else READ
        sets = self.program.index.extended_sets
        if each.opcode == op.ExtInst and sets.get(each.extended_set) == "OpenCL.std":
            return READ if each.instruction in _STANDARD_READS else WRITE
        return READ if each.opcode in (op.Load, op.AtomicLoad) else READ | WRITE

    def _spread(self) -> None:
        pending = self._accesses
        while pending:
            value, use = pending.pop()
            if use & ~self.uses[value]:
                self.uses[value] |= use
                for function in self._loaded_in.get(value, ()):
                    self.indirect[function] |= use
                pending += [(source, use) for source in self._sources.get(value, ())]
