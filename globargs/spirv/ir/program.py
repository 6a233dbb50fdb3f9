"""A module as a pass sees it: declarations by id, and functions on demand."""

import struct
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property

from globargs.spirv.binary import groups, op, operands
from globargs.spirv.binary.editor import Editor, instruction, string
from globargs.spirv.binary.enums import (
    LISTS_EVERY_VARIABLE,
    BuiltIn,
    Capability,
    Decoration,
    Linkage,
    Space,
)
from globargs.spirv.binary.index import BUILT_IN, Index
from globargs.spirv.binary.named import Operands
from globargs.spirv.binary.outline import Outline
from globargs.spirv.ir.code import Function, Instruction

_PER_AXIS = {BuiltIn.LOCAL_ID: "LocalInvocationId", BuiltIn.WORKGROUP_SIZE: "WorkgroupSize"}
_OF_SUBGROUPS = {
    BuiltIn.SUBGROUP_SIZE: "SubgroupSize",
    BuiltIn.SUBGROUP_MAX_SIZE: "SubgroupMaxSize",
    BuiltIn.NUM_SUBGROUPS: "NumSubgroups",
    BuiltIn.SUBGROUP_ID: "SubgroupId",
    BuiltIn.SUBGROUP_LOCAL_ID: "SubgroupLocalInvocationId",
}


class Program:
    """Changes to a function, to a declaration or through `editor` all show in `finish`."""

    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self.index: Index = outline.index
        self.warnings: list[str] = []
        self._functions: dict[int, Function] = {}
        self._removed: set[int] = set()
        self._declarations: dict[int, Instruction] = {}
        self._spaces: dict[int, int | None] = {0: None}
        self._constants: dict[tuple[int, ...], int] = {}
        self._new_variables: dict[int, int] = {}
        self.values: dict[int, Instruction] = {}
        """What defines each id in the decoded functions, and each that was built since."""

    @cached_property
    def editor(self) -> Editor:
        return Editor(self.index)

    def function(self, result: int) -> Function:
        if result not in self._functions:
            body = self.outline.bodies[result]
            self.add_function(Function.decode(self.index, body.at, body.end))
        return self._functions[result]

    def functions_at(self, positions: Iterable[int]) -> list[Function]:
        """Those that hold these instructions of the index."""
        holders = dict.fromkeys(self.outline.body_at(at).id for at in positions)
        return list(map(self.function, holders))

    def functions_with(self, *opcodes: int) -> list[Function]:
        return self.functions_at(self.index.code(*opcodes))

    def add_function(self, function: Function) -> None:
        self._functions[function.id] = function
        self._register(function)

    def _register(self, function: Function) -> None:
        self.values.update(function.definitions())
        self.values.update({b.id: Instruction(op.Label, 0, b.id, [], ()) for b in function.blocks})

    def remove_functions(self, doomed: Iterable[int]) -> None:
        """Definitions or declarations, with their entry points, names and decorations."""
        index, editor = self.index, self.editor
        doomed = set(doomed) - self._removed
        self._removed |= doomed
        starts = index.by_id(index.find(op.Function))
        for (function, start), end in zip(starts.items(), index.find(op.FunctionEnd), strict=True):
            if function in doomed:
                editor.replace_range(start, end + 1, [])
                editor.forgotten.update(self.results(start, end))
        for at in index.where(Operands.function, doomed, index.find(op.EntryPoint, *groups.MODES)):
            editor.remove(at)

    def clone(self, original: Function) -> tuple[Function, dict[int, int]]:
        """A copy that is not exported, and the new id for each of the original's."""
        function, names = self.copy(original)
        for source in names.keys() & self._decorations.keys():
            self.copy_decorations(source, names[source])
        self.add_function(function)
        return function, names

    def copy(self, original: Function) -> tuple[Function, dict[int, int]]:
        """The same, without decorations, and not as a part of the module."""
        old = [original.id, *original.definitions(), *(block.id for block in original.blocks)]
        names = dict(zip(old, self.editor.new_ids(len(old)), strict=True))

        def copied(source: Instruction) -> Instruction:
            each = source.copy()
            each.id = names.get(each.id, 0)
            if each.opcode == op.FunctionCall:
                each.arguments = [names.get(value, value) for value in each.arguments]
            else:
                each.rename(names)
            return each

        function = Function(copied(original.head))
        function.parameters = list(map(copied, original.parameters))
        for block in original.blocks:
            function.blocks.append(type(block)(names[block.id]))
            function.blocks[-1].instructions = list(map(copied, block.instructions))
        self._register(function)
        return function, names

    def copy_decorations(self, source: int, target: int) -> None:
        for mark in self.index.views(self.decorations(source)):
            if mark.decoration != Decoration.LINKAGE:
                self.editor.add(mark.opcode, target, mark.decoration, *mark.parameters)

    def withdraw(self, names: Collection[str]) -> None:
        """Removes these capabilities, and the extensions that only they need."""
        from globargs.spirv.binary.capabilities import CAPABILITIES

        index = self.index
        numbers = {CAPABILITIES[name][0] for name in names}
        spare = {extension for name in names for extension in CAPABILITIES[name][1]}
        for number, extensions, _ in CAPABILITIES.values():
            if number in index.capabilities - numbers:
                spare.difference_update(extensions)
        for each in index.each(op.Capability, op.Extension):
            if each.capability in numbers if each.opcode == op.Capability else each.name in spare:
                self.editor.remove(each.at)

    def decorations(self, target: int) -> list[int]:
        """Where its decorations are in the index, with those that a group gives it."""
        return [at for at in self._decorations.get(target, ()) if at not in self.editor.removed]

    @cached_property
    def _decorations(self) -> dict[int, list[int]]:
        index, found = self.index, defaultdict(list)
        marks = index.find(*groups.DECORATIONS)
        for at, target in zip(marks, index.column(Operands.target, marks), strict=True):
            found[target].append(at)
        for each in index.each(op.GroupDecorate):
            for target in each.targets:
                found[target] += found[each.decoration_group]
        return found

    def definition(self, result: int) -> Instruction:
        """Of a value in a decoded function, or of a type, a constant or a variable."""
        found = self.values.get(result) or self._declarations.get(result)
        if found is None:
            index = self.index
            at = index.declared.get(result) or self.outline.functions.get(result)
            if at is None:
                words: Sequence[int] = self.editor.declared[result]
                offsets = operands.id_offsets(words, 0, {})
            else:
                words, offsets = index.words[at : index.end(at)], index.id_offsets(at)
            found = self._declarations[result] = Instruction.decode(words, offsets)
        return found

    def redeclare(self, result: int, opcode: int, *arguments: int) -> None:
        """Gives a declaration another opcode and operands."""
        old = self.definition(result)
        self._spaces.pop(result, None)
        words = instruction(opcode, *filter(None, (old.type, result)), *arguments)
        self._declarations[result] = Instruction.decode(words, operands.id_offsets(words, 0, {}))
        if result in self.index.declared:
            self.editor.replace(self.index.declared[result], words)
        else:
            self.editor.declared[result] = words

    def type_of(self, value: int) -> int:
        return self.definition(value).type

    def has_value(self, each: Instruction) -> bool:
        """False also for a result of type void, such as that of `vstore`."""
        return bool(each.type) and self.definition(each.type).opcode != op.TypeVoid

    def space(self, type_id: int) -> int | None:
        """None unless the type is a pointer."""
        if type_id not in self._spaces:
            declared = self.definition(type_id)
            is_pointer = declared.opcode in groups.POINTER_TYPES
            self._spaces[type_id] = declared.storage_class if is_pointer else None
        return self._spaces[type_id]

    def space_of(self, value: int) -> int | None:
        return self.space(self.definition(value).type)

    def pointee(self, type_id: int) -> int:
        """0 for an untyped pointer."""
        declared = self.definition(type_id)
        return declared.pointee if declared.opcode == op.TypePointer else 0

    def in_space(self, type_id: int, space: int) -> int:
        """The type of a pointer to the same thing in another storage class."""
        return self.editor.pointer_type(space, self.pointee(type_id))

    def bits(self, type_id: int) -> int:
        """Of an integer or a float. 0 for any other type."""
        declared = self.definition(type_id)
        return declared.width if declared.opcode in (op.TypeInt, op.TypeFloat) else 0

    def scalar_type(self, type_id: int) -> int:
        """Of a vector's components, or else the type itself."""
        declared = self.definition(type_id)
        return declared.element_type if declared.opcode == op.TypeVector else type_id

    def number(self, value: int) -> int | None:
        """The bits of a scalar constant, or None if it is anything else."""
        declared = self.definition(value)
        if declared.opcode == op.ConstantNull and self.bits(declared.type):
            return 0
        if declared.opcode == op.Constant:
            return sum(word << 32 * place for place, word in enumerate(declared.operands))
        return None

    @cached_property
    def address_bits(self) -> int:
        return 8 * self.outline.pointer_size

    @cached_property
    def address_type(self) -> int:
        return self.editor.integer_type(self.address_bits)

    @cached_property
    def standard_set(self) -> int:
        for result, name in self.index.extended_sets.items():
            if name == "OpenCL.std":
                return result
        result = self.editor.new_id()
        self.editor.add(op.ExtInstImport, result, *string("OpenCL.std"))
        return result

    def constant(self, opcode: int, type_id: int, *arguments: int) -> int:
        key = (opcode, type_id, *arguments)
        if key not in self._constants:
            self._constants[key] = self.editor.declare(*key)
        return self._constants[key]

    def real(self, type_id: int, number: float) -> int:
        """A constant of a float type."""
        data = struct.pack({16: "<e", 32: "<f", 64: "<d"}[self.bits(type_id)], number)
        words = (int.from_bytes(data[n : n + 4], "little") for n in range(0, len(data), 4))
        return self.constant(op.Constant, type_id, *words)

    def null(self, type_id: int) -> int:
        return self.constant(op.ConstantNull, type_id)

    def variable(self, space: int, held: int, *initializer: int) -> int:
        """A new one at module scope, which any kernel may use."""
        pointer = self.editor.pointer_type(space, held)
        result = self.editor.declare(op.Variable, pointer, space, *initializer)
        self._new_variables[result] = space
        return result

    def text(self, text: bytes) -> int:
        """A constant variable that holds it, with a final NUL."""
        key = (op.String, *text)
        if key not in self._constants:
            self._constants[key] = self.editor.constant_variable(8, text + b"\0")
            self._new_variables[self._constants[key]] = Space.CONSTANT
        return self._constants[key]

    def built_in(self, which: int) -> int:
        """The variable for the local id, the work-group size, or a fact about subgroups."""
        key = (op.Variable, which)
        if key not in self._constants:
            # A driver may know it by its name, of which there can be only one.
            known = [variable for variable, kind in self.index.built_ins.items() if kind == which]
            self._constants[key] = variable = known[0] if known else self._new_built_in(which)
            self._new_variables[variable] = self.definition(variable).storage_class
        return self._constants[key]

    def _new_built_in(self, which: int) -> int:
        editor = self.editor
        if which in _PER_AXIS:
            held = editor.type(op.TypeVector, self.address_type, 3)
        else:
            held = editor.integer_type(32)
        result = self.variable(Space.INPUT, held)
        name = string(BUILT_IN + (_PER_AXIS | _OF_SUBGROUPS)[which])
        editor.require(Capability.LINKAGE)
        editor.add(op.Decorate, result, Decoration.LINKAGE, *name, Linkage.IMPORT)
        editor.add(op.Decorate, result, Decoration.BUILT_IN, which)
        return result

    def finish(self) -> bytes:
        editor = self.editor
        for result, function in self._functions.items():
            body = self.outline.bodies.get(result)
            if result in self._removed:
                editor.forgotten.update(function.definitions())
            elif body is None:
                editor.add_function(function.words())
            else:
                editor.replace_range(body.at, body.end, function.words())
                left = {result, *function.definitions(), *(block.id for block in function.blocks)}
                editor.forgotten.update(set(self.results(body.at, body.end)) - left)
        self._extend_interfaces()
        return editor.finish()

    def results(self, start: int, end: int) -> Iterator[int]:
        index = self.index
        for at in index.instructions(start, end):
            if offset := operands.result_offset(index.opcode(at)):
                yield index.words[at + offset]

    def _extend_interfaces(self) -> None:
        lists_all = self.editor.words[1] >= LISTS_EVERY_VARIABLE
        added = [v for v, space in self._new_variables.items() if lists_all or space == Space.INPUT]
        for entry in self.index.each(op.EntryPoint) if added else ():
            if entry.at not in self.editor.removed:
                self.editor.resize(entry.at, 0, [v for v in added if v not in entry.interface])
