"""radeonsi uses its scalar loads only through constant-space pointers.

A global is read that way if it is declared constant, or if no write can come before the read. The
host can pass a global's address as any argument, so every write to global memory counts.

Scalar loads do not see what their own launch stores. So nothing is moved in the kernels that give
constants their values, nor in what those call, nor in a function that writes the same global.
"""

from collections import Counter
from collections.abc import Iterator, Set

from globargs.model import manifest, tables
from globargs.model.manifest import Manifest
from globargs.model.target import Target
from globargs.plan import callgraph
from globargs.spirv.analysis import origins, pointers
from globargs.spirv.analysis.symbols import Symbols
from globargs.spirv.binary import groups, op, std
from globargs.spirv.binary.enums import BuiltIn, Space
from globargs.spirv.binary.named import Operands
from globargs.spirv.binary.search import reachable
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.code import Function, Instruction
from globargs.spirv.ir.flow import Graph
from globargs.spirv.ir.program import Program

SUMMARY = "reads globals that a kernel cannot write through constant-space pointers"

_WORD = 4
_VOLATILE = 1
_PER_ITEM = (BuiltIn.LOCAL_ID, BuiltIn.GLOBAL_ID, BuiltIn.SUBGROUP_LOCAL_ID)
_MOST_WRITES = 16
_NEAR = (Space.LOCAL, Space.FUNCTION, Space.INPUT, Space.CONSTANT)
_FOLLOWED = (op.Bitcast, op.CopyObject, op.PtrCastToGeneric, *groups.TYPED_CHAINS)


def run(program: Program, target: Target) -> bool:
    outline = program.outline
    assert isinstance(outline, Symbols)
    described = manifest.decode(outline.table_contents)
    if described is None or not (outline.entry_points and program.index.has(op.Load)):
        return False
    callers = Counter(callee for called in outline.callees.values() for callee in called)
    kernels = {f for kernel in outline.entry_points if (f := _body_of(program, kernel, callers))}
    if not (kernels or described.constants) or callgraph.cycles(outline.callees):
        return False
    blocks = origins.implicit_parameters(outline, tables.decode_arguments(outline.table_contents))
    with_constants = {described.slots[name].argument for name in described.constants}
    helpers = [k for k in outline.entry_points if not tables.users_kernels(outline.kernel_names(k))]
    initialising = outline.reached(helpers)
    changed = False
    for result, body in outline.bodies.items():
        if result in initialising:
            continue
        own = {blocks[p] for p in program.index.by_id(outline.parameters(body)) if p in blocks}
        if own & with_constants or (own and result in kernels):
            changed |= _Reads(program, result, described, blocks).move(result in kernels)
    return changed


def _body_of(program: Program, kernel: int, callers: Counter[int]) -> int | None:
    """The function that is the whole of a kernel, if nothing else calls it and it calls nothing.

    llvm-spirv wraps each in an entry point of its own.
    """
    outline = program.outline
    calls = outline.calls[kernel]
    if len(calls) != 1:
        return None if calls else kernel
    callee, body = program.index.view(calls[0]).function, outline.bodies[kernel]
    opcodes = {program.index.opcode(at) for at in program.index.instructions(body.label, body.end)}
    is_wrapper = opcodes <= {op.Label, op.Bitcast, op.FunctionCall, op.Return, op.FunctionEnd}
    is_only_caller = callers[callee] == 1
    return callee if is_wrapper and is_only_caller and not outline.calls.get(callee, True) else None


class _Reads:
    def __init__(
        self, program: Program, function: int, described: Manifest, blocks: dict[int, str]
    ) -> None:
        self._program = program
        self._function = program.function(function)
        self._manifest = described
        self._blocks = blocks
        self._per_item = {v for v, kind in program.index.built_ins.items() if kind in _PER_ITEM}

    def move(self, is_whole_kernel: bool) -> bool:
        paths = {
            load: path
            for load in self._function.instructions(op.Load)
            if not _is_volatile(load) and (path := self._path(load))
        }
        written = self._written() if paths else set()
        paths = {load: path for load, path in paths.items() if self._variable(path) not in written}
        unwritten = self._unwritten(paths.keys()) if is_whole_kernel and paths else set()
        chosen = {
            load: path
            for load, path in paths.items()
            if (load in unwritten or self._variable(path) in self._manifest.constants)
            and self._may_be_uniform(load)
        }
        if chosen:
            self._rewrite(chosen)
        return bool(chosen)

    def _path(self, load: Instruction) -> list[Instruction]:
        """From an implicit parameter to the pointer that is loaded. Empty if it is not that."""
        program = self._program
        return self._path_to(load.pointer) if program.space(load.type) is None else []

    def _written(self) -> set[str | None]:
        """The globals that it writes by name."""
        writes = self._function.instructions(*pointers.PLAIN_ACCESSES[1:], *groups.ATOMICS)
        places = (each.operands[pointers.accessed(self._program, each)[0]] for each in writes)
        return {self._variable(path) for path in map(self._path_to, places) if path}

    def _path_to(self, pointer: int) -> list[Instruction]:
        program = self._program
        path = [program.definition(pointer)]
        while path[-1].opcode in _FOLLOWED and program.pointee(path[-1].type):
            path.append(program.definition(path[-1].base))
        pack, name = self._manifest.pack, self._blocks.get(path[-1].id)
        block = pack if pack and name == pack.name else self._manifest.globals.get(name or "")
        return path[::-1] if block and block.align >= _WORD else []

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

    def _may_be_uniform(self, load: Instruction) -> bool:
        """An address that differs between work-items gains nothing."""
        needed = self._needed_by(load)
        return all(self._per_item.isdisjoint(each.inputs()) for each in needed)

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
        is_read = each.opcode == op.Load and not _is_volatile(each)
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

    def _rewrite(self, chosen: dict[Instruction, list[Instruction]]) -> None:
        program, function = self._program, self._function
        steps = {step for path in chosen.values() for step in path[1:]}
        parameters = dict.fromkeys(path[0] for path in chosen.values())
        first = next(each for each in function.instructions() if each.opcode != op.Variable)
        code, twins = Builder(program, function), {}
        for each in code.visit(lambda each: each is first or each in steps or each in chosen):
            for parameter in parameters if each is first else ():
                # The mask changes nothing. Mesa would fold a bare round trip, and crash.
                bits = code.address(parameter.id)
                bits = code.compute(op.BitwiseAnd, bits, code.like(bits, -_WORD))
                kind = program.in_space(parameter.type, Space.CONSTANT)
                twins[parameter.id] = code.value(op.ConvertUToPtr, kind, bits)
            code.keep(each)
            if each in chosen:
                each.pointer = twins[each.pointer]
            elif each in steps:
                kind, base = program.in_space(each.type, Space.CONSTANT), twins[each.base]
                if each.opcode in groups.TYPED_CHAINS:
                    twins[each.id] = code.value(each.opcode, kind, base, *each.after(Operands.base))
                else:
                    twins[each.id] = code.cast(op.Bitcast, kind, base)


def _is_volatile(load: Instruction) -> bool:
    return bool(load.memory_access & _VOLATILE)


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
