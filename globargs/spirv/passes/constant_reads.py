"""radeonsi uses its scalar loads only through constant-space pointers.

A global is read that way if it is declared constant, or if no write can come before the read. The
host can pass a global's address as any argument, so every write to global memory counts. A
`__restrict__` argument is read that way if nothing is written through it.

Scalar loads do not see what their own launch stores. So nothing is moved in the kernels that give
constants their values, nor in what those call, nor in a function that writes the same global.
"""

from collections import Counter
from collections.abc import Iterator, Set
from itertools import pairwise

from globargs.model import manifest, tables
from globargs.model.manifest import Manifest
from globargs.model.target import Target
from globargs.plan import callgraph
from globargs.spirv.analysis import origins, pointers, restricted
from globargs.spirv.analysis.restricted import is_volatile
from globargs.spirv.analysis.sums import Sum, Sums
from globargs.spirv.analysis.symbols import Symbols
from globargs.spirv.binary import groups, op, std
from globargs.spirv.binary.enums import BuiltIn, Space
from globargs.spirv.binary.named import Operands
from globargs.spirv.binary.search import reachable
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.code import Function, Instruction
from globargs.spirv.ir.flow import Graph
from globargs.spirv.ir.program import Program

SUMMARY = "reads what a kernel cannot write through constant-space pointers"

_WORD = 4
_PER_ITEM = (BuiltIn.LOCAL_ID, BuiltIn.GLOBAL_ID, BuiltIn.SUBGROUP_LOCAL_ID)
_MOST_WRITES = 16
_NEAR = (Space.LOCAL, Space.FUNCTION, Space.INPUT, Space.CONSTANT)

Paths = dict[Instruction, list[Instruction]]
"""By load, the steps from a parameter to its pointer."""


def run(program: Program, target: Target) -> bool:
    outline, index = program.outline, program.index
    assert isinstance(outline, Symbols)
    described, marked = manifest.decode(outline.table_contents), restricted.parameters(index)
    if not ((described or marked) and outline.entry_points and index.has(op.Load)):
        return False
    callers = Counter(callee for called in outline.callees.values() for callee in called)
    kernels = {_body_of(program, kernel, callers) for kernel in outline.entry_points}
    kernels -= callers.keys() & outline.entry_points.keys()
    leaves = {kernel for kernel in kernels if not outline.calls[kernel]}
    if not (leaves or marked or (described and described.constants)):
        return False
    if callgraph.cycles(outline.callees):
        return False
    arguments = tables.decode_arguments(outline.table_contents)
    blocks = origins.implicit_parameters(outline, arguments) if described else {}
    with_constants = {described.slots[n].argument for n in described.constants} if described else ()
    helpers = [k for k in outline.entry_points if not tables.users_kernels(outline.kernel_names(k))]
    initialising = outline.reached(helpers)
    changed = False
    for result, body in outline.bodies.items():
        parameters = index.by_id(outline.parameters(body))
        own = {blocks[p] for p in parameters if p in blocks}
        has_globals = not own.isdisjoint(with_constants) or (own and result in leaves)
        has_restricted = result in kernels and not marked.isdisjoint(parameters)
        if result in initialising or not (has_globals or has_restricted):
            continue
        function, chosen = program.function(result), Paths()
        if described and has_globals:
            chosen |= _Globals(program, function, described, blocks).reads(result in leaves)
        if has_restricted:
            unchanging = restricted.only_read(program, function, marked - blocks.keys())
            chosen |= _argument_reads(program, function, unchanging)
        for load in _varying(program, function) if chosen else ():
            chosen.pop(load, None)
        if chosen:
            _rewrite(program, function, chosen)
            changed = True
    return changed


def _body_of(program: Program, kernel: int, callers: Counter[int]) -> int:
    """The function that is the whole of a kernel. llvm-spirv wraps each in an entry point."""
    outline = program.outline
    calls = outline.calls[kernel]
    if len(calls) != 1:
        return kernel
    callee, body = program.index.view(calls[0]).function, outline.bodies[kernel]
    opcodes = {program.index.opcode(at) for at in program.index.instructions(body.label, body.end)}
    is_wrapper = opcodes <= {op.Label, op.Bitcast, op.FunctionCall, op.Return, op.FunctionEnd}
    return callee if is_wrapper and callers[callee] == 1 else kernel


def _paths(program: Program, function: Function) -> Paths:
    return {
        load: _path(program, load.pointer)
        for load in function.instructions(op.Load)
        if not is_volatile(load) and program.space(load.type) is None
    }


def _path(program: Program, pointer: int) -> list[Instruction]:
    """From what it is an offset or a cast of, to the pointer itself."""
    path = [program.definition(pointer)]
    while program.pointee(path[-1].type) and (base := pointers.origin(program, path[-1])):
        if path[-1].opcode == op.GenericCastToPtrExplicit:
            break
        path.append(program.definition(base))
    return path[::-1]


def _argument_reads(program: Program, function: Function, parameters: Set[int]) -> Paths:
    """Of whole words, a whole number of words from the parameter, which is therefore aligned."""
    sums = Sums(program)

    def keeps_alignment(step: Instruction) -> bool:
        offset = sums.offset(step) if step.opcode in groups.TYPED_CHAINS else Sum({})
        return offset is not None and sums.is_multiple(offset, _WORD)

    return {
        load: path
        for load, path in _paths(program, function).items()
        if path[0].id in parameters
        and program.pointee(path[0].type)
        and min(pointers.alignment(load), _size(program, load)) >= _WORD
        and all(map(keeps_alignment, path[1:]))
    }


def _size(program: Program, load: Instruction) -> int:
    """In bytes, of a number or a vector. 0 for anything else."""
    held = program.definition(load.type)
    if held.opcode == op.TypeVector:
        return program.bits(held.element_type) * held.component_count // 8
    return program.bits(load.type) // 8


def _varying(program: Program, function: Function) -> set[Instruction]:
    """An address that differs between work-items gains nothing."""
    uses = function.uses()
    per_item = [variable for variable, kind in program.index.built_ins.items() if kind in _PER_ITEM]
    return reachable((user for v in per_item for user in uses[v]), lambda each: uses[each.id])


class _Globals:
    def __init__(
        self, program: Program, function: Function, described: Manifest, blocks: dict[int, str]
    ) -> None:
        self._program = program
        self._function = function
        self._manifest = described
        self._blocks = blocks

    def reads(self, is_whole_kernel: bool) -> Paths:
        written = self._written()
        paths = {
            load: path
            for load, path in _paths(self._program, self._function).items()
            if self._is_global(path) and self._variable(path) not in written
        }
        unwritten = self._unwritten(paths.keys()) if is_whole_kernel and paths else set()
        return {
            load: path
            for load, path in paths.items()
            if load in unwritten or self._variable(path) in self._manifest.constants
        }

    def _written(self) -> set[str | None]:
        """The globals that it writes by name."""
        writes = self._function.instructions(*pointers.PLAIN_ACCESSES[1:], *groups.ATOMICS)
        places = (each.operands[pointers.accessed(self._program, each)[0]] for each in writes)
        paths = (_path(self._program, place) for place in places)
        return {self._variable(path) for path in paths if self._is_global(path)}

    def _is_global(self, path: list[Instruction]) -> bool:
        pack, name = self._manifest.pack, self._blocks.get(path[0].id)
        block = pack if pack and name == pack.name else self._manifest.globals.get(name or "")
        return block is not None and block.align >= _WORD

    def _variable(self, path: list[Instruction]) -> str | None:
        """In the pack, the first step from the parameter leads to any member but the first."""
        block, program = self._blocks[path[0].id], self._program
        members = {s.offset: n for n, s in self._manifest.slots.items() if s.argument == block}
        step = next((each for each in path[1:] if each.opcode in groups.TYPED_CHAINS), None)
        indexes = step.after(Operands.base) if step else ()
        is_bytes = step and program.bits(program.pointee(step.type)) == 8 and len(indexes) == 1
        offset = program.number(indexes[0]) if is_bytes else None
        first = members.get(0)
        # It could also be the end of the first member.
        is_end = first and offset == self._manifest.globals[first].size
        if is_end and first not in self._manifest.constants:
            return first
        return members.get(offset or 0, first)

    def _unwritten(self, loads: Set[Instruction]) -> set[Instruction]:
        """Each write must use the value too, or the driver might move the load past it."""
        function = self._function
        writes = [each for each in function.instructions() if self._may_write(each)]
        if len(writes) > _MOST_WRITES:
            return set()
        # An atomic on shared memory can be a lock, behind which another thread has written.
        locks = function.instructions(*groups.ATOMICS)
        found = set(loads).difference(_after_any(function, {*writes, *locks}))
        for write in writes:
            found &= self._needed_by(write)
        return found

    def _may_write(self, each: Instruction) -> bool:
        """Or may let it see what another work-group wrote."""
        program = self._program
        if each.opcode == op.MemoryBarrier:
            return True
        places = pointers.accessed(program, each)
        is_read = each.opcode == op.Load and not is_volatile(each)
        if is_read or (pointers.is_standard(program, each) and each.instruction == std.vloadn):
            return False
        if not places and each.opcode not in (*groups.POINTER_STEPS, op.Phi, op.Select):
            places = () if each.opcode == op.ConvertPtrToU else each.id_positions
        roots = (pointers.root(program, each.operands[place]) for place in places)
        types = (program.type_of(root) for root in roots if root in program.values)
        return any(program.space(type_id) not in (None, *_NEAR) for type_id in types)

    def _needed_by(self, write: Instruction) -> set[Instruction]:
        values = self._program.values

        def inputs(each: Instruction) -> list[Instruction]:
            return [values[value] for value in each.inputs() if value in values]

        return reachable(inputs(write), inputs)


def _rewrite(program: Program, function: Function, chosen: Paths) -> None:
    bases = {step: base for path in chosen.values() for base, step in pairwise(path)}
    parameters = dict.fromkeys(path[0] for path in chosen.values())
    first = next(each for each in function.instructions() if each.opcode != op.Variable)
    code, twins = Builder(program, function), {}
    for each in code.visit(lambda each: each is first or each in bases or each in chosen):
        for parameter in parameters if each is first else ():
            # The mask changes nothing. Mesa would fold a bare round trip, and crash.
            bits = code.address(parameter.id)
            bits = code.compute(op.BitwiseAnd, bits, code.like(bits, -_WORD))
            kind = program.in_space(parameter.type, Space.CONSTANT)
            twins[parameter.id] = code.value(op.ConvertUToPtr, kind, bits)
        code.keep(each)
        if each in chosen:
            each.pointer = twins[each.pointer]
        elif each in bases:
            kind, base = program.in_space(each.type, Space.CONSTANT), twins[bases[each].id]
            if each.opcode in groups.TYPED_CHAINS:
                twins[each.id] = code.value(each.opcode, kind, base, *each.after(Operands.base))
            else:
                twins[each.id] = code.cast(op.Bitcast, kind, base)


def _after_any(function: Function, writes: Set[Instruction]) -> Iterator[Instruction]:
    """The instructions that can run after one of these."""
    graph, following = Graph(function), []
    for block in function.blocks:
        places = [place for place, each in enumerate(block.instructions) if each in writes]
        if places:
            yield from block.instructions[places[0] :]
            following += graph.successors[block.id]
    for label in reachable(following, graph.successors.__getitem__):
        yield from graph.blocks[label].instructions
