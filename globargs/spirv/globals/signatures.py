"""Changing the parameters of functions, with their calls and all that describes them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from itertools import chain
from typing import NamedTuple

from globargs.model.facts import Signature
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.editor import Code, instruction, string
from globargs.spirv.binary.enums import Decoration
from globargs.spirv.binary.index import View, malformed
from globargs.spirv.binary.named import Operands
from globargs.spirv.binary.outline import Body
from globargs.spirv.globals.expand import Context, Frame

_PURE_OR_CONST = 0x4 | 0x8
_UNREAD = (5, 7)  # NoCapture and NoReadWrite
_UNCHANGED = Signature(())
# llvm-spirv can carry what clGetKernelArgInfo reports in strings, with a comma after each entry.
ARGUMENT_STRINGS = {"kernel_arg_type": "char*,", "kernel_arg_type_qual": ","}


class Launch(NamedTuple):
    """The start of the function that the host launches."""

    code: Code
    parameters: Sequence[tuple[int, int]]
    """The type and the id of each of the user's parameters."""
    implicit: Mapping[str, int]
    rest: Sequence[int] = ()
    """For a new wrapper, what follows `code` to complete it."""


class Signatures:
    def __init__(self, context: Context, changes: Mapping[int, Signature]) -> None:
        self._context = context
        self._symbols = context.symbols
        self._index = context.symbols.index
        self._editor = context.editor
        self._changes = changes
        self._called = set[int]().union(*context.symbols.callees.values()) if changes else set()
        self._string = cache(string)
        self._types: dict[tuple[int, int, int], int] = {}

    def change(self, body: Body) -> Frame:
        """Gives a function its new parameters, and passes them on in its calls."""
        change = self._changes.get(body.id)
        if change is None:
            frame = Frame(self._context, body, {})
        else:
            ids = self._editor.new_ids(len(change.added))
            frame = Frame(self._context, body, dict(zip(change.added, ids, strict=True)))
            self._change_header(body, change, frame, ids)
        for at in self._symbols.calls[body.id] if self._changes else ():
            if callee := self._changes.get(self._index.read(Operands.function, at)):
                self._change_call(at, callee, frame)
        return frame

    def _change_call(self, at: int, callee: Signature, frame: Frame) -> None:
        if callee.dropped and len(self._index.view(at).arguments) < len(callee.dropped):
            raise malformed("a call has too few arguments", at)
        try:
            arguments = list(map(frame.arguments.__getitem__, callee.added))
        except KeyError:
            arguments = list(map(frame.argument, callee.added))
        self._editor.resize(at, len(callee.dropped), arguments)

    def _change_header(self, body: Body, change: Signature, frame: Frame, ids: range) -> None:
        editor, index, head = self._editor, self._index, self._index.view(body.at)
        pointer = editor.byte_pointer
        parameters = self._symbols.parameters(body)
        own = len(parameters) - len(change.dropped)
        shape = (head.function_type, own, len(ids))
        if shape not in self._types:
            types = [index.type_at(at) for at in parameters[:own]] + [pointer] * len(ids)
            self._types[shape] = editor.type(op.TypeFunction, head.type, *types)
        editor.put(body.at, Operands.function_control, head.function_control & ~_PURE_OR_CONST)
        editor.put(body.at, Operands.function_type, self._types[shape])
        added = instruction(op.FunctionParameter, pointer, 0) * len(ids)
        added[2::3] = ids
        editor.insert(self._index.end(parameters[-1] if parameters else body.at), added)
        for old, name in zip(index.views(parameters[own:]), change.dropped, strict=True):
            editor.delete(old.at)
            address = frame.convert(frame.address(self._context.slots[name]), old.type)
            frame.do(op.CopyObject, old.type, old.id, address)
        if body.id in self._symbols.entry_points:
            self._describe_kernel(body, change)
        if body.id not in self._symbols.entry_points or body.id in self._called:
            self._unexport(body.id)

    def _unexport(self, function: int) -> None:
        if at := self._index.decorated(Decoration.LINKAGE).get(function):
            self._editor.remove(at)

    def _describe_kernel(self, body: Body, change: Signature) -> None:
        for kernel in self._symbols.kernel_names(body.id) if self._argument_strings else ():
            for kind, addition in ARGUMENT_STRINGS.items():
                prefix = f"{kind}.{kernel}."
                for old in self._argument_strings.get(prefix, ()):
                    entries = old.name.removeprefix(prefix).split(",")[:-1]
                    own = entries[: len(entries) - len(change.dropped)]
                    text = prefix + "".join(f"{e}," for e in own) + addition * len(change.added)
                    self._editor.replace(old.at, instruction(op.String, old.id, *string(text)))

    @cached_property
    def _argument_strings(self) -> dict[str, list[View]]:
        found = defaultdict(list)
        for each in self._index.each(op.String):
            if each.name.startswith(tuple(ARGUMENT_STRINGS)):
                found[each.name.partition(",")[0].rpartition(".")[0] + "."].append(each)
        return found

    def launch_code(self, body: Body, frame: Frame, records: bool) -> Launch:
        """Where to put what a changed kernel does only when the host launches it."""
        index, change = self._index, self._changes[body.id]
        own = self._symbols.parameters(body)
        own = own[: len(own) - len(change.dropped)]
        parameters = [(index.type_at(at), result) for result, at in index.by_id(own).items()]
        launch = Launch(frame, parameters, frame.arguments)
        if records:
            self._allow_reading([result for _, result in parameters])
        if body.id in self._called:
            launch = self._split(body, launch)
        else:
            self._separate_from_namesake(body, records)
        # A driver may report the names of a kernel's arguments only if all of them have one.
        if all(result in index.names for _, result in parameters):
            for name, result in launch.implicit.items():
                self._editor.add(op.Name, result, *self._string(name))
        return launch

    def _allow_reading(self, parameters: list[int]) -> None:
        """A snapshot reads and keeps what the kernel itself may have promised not to."""
        for parameter in parameters:
            marks = self._attachments.get(parameter, [])
            shared = [each.decoration_group for each in marks if each.opcode == op.GroupDecorate]
            for mark in chain(marks, *(self._attachments.get(group, ()) for group in shared)):
                is_attribute = (
                    mark.opcode == op.Decorate and mark.decoration == Decoration.ATTRIBUTE
                )
                if is_attribute and mark.parameter in _UNREAD:
                    self._editor.remove(mark.at)

    def _separate_from_namesake(self, wrapper: Body, records: bool) -> None:
        """PoCL launches the function that has the entry point's name instead of its wrapper,
        which is right only while the wrapper does nothing but pass its arguments on."""
        index, change = self._index, self._changes[wrapper.id]
        names = self._symbols.kernel_names(wrapper.id)
        for callee in self._symbols.callees[wrapper.id]:
            differs = records or self._changes.get(callee, _UNCHANGED) != change
            if differs and index.symbol(callee) in names:
                self._unexport(callee)
                if callee in index.names:
                    self._editor.remove(index.names[callee])

    def _split(self, body: Body, inner: Launch) -> Launch:
        """Drivers refuse an entry point that is also called, so a wrapper takes over that role."""
        editor, returned = self._editor, self._index.type_at(body.at)
        wrapper = editor.new_id()
        head = Code(editor)
        changed_type = editor.words[self._index.place(Operands.function_type, body.at)]
        head.do(op.Function, returned, wrapper, 0, changed_type)
        parameters = [(t, head.value(op.FunctionParameter, t)) for t, _ in inner.parameters]
        pointer = editor.byte_pointer
        implicit = {name: head.value(op.FunctionParameter, pointer) for name in inner.implicit}
        head.do(op.Label, editor.new_id())
        tail = Code(editor)
        own = [result for _, result in parameters]
        tail.value(op.FunctionCall, returned, body.id, *own, *implicit.values())
        tail.do(op.Return)
        tail.do(op.FunctionEnd)
        for at in self._symbols.entry_points[body.id]:
            editor.put(at, Operands.function, wrapper)
        for each in self._attachments.get(body.id, ()):
            if each.opcode == op.Name:
                editor.put(each.at, Operands.target, wrapper)
            elif each.opcode in groups.MODES:
                editor.put(each.at, Operands.function, wrapper)
        for (_, old), new in zip(inner.parameters, own, strict=True):
            for each in self._attachments.get(old, ()):
                if each.opcode == op.GroupDecorate:
                    editor.add(op.GroupDecorate, each.decoration_group, new)
                elif each.at not in editor.removed:
                    editor.add(each.opcode, new, *each.after(Operands.target))
        return Launch(head, parameters, implicit, tail.words)

    @cached_property
    def _attachments(self) -> dict[int, list[View]]:
        """By id, its names, decorations and execution modes."""
        index, found = self._index, defaultdict(list)
        for each in index.each(op.Name, *groups.MODES, *groups.DECORATIONS):
            found[each.function if each.opcode in groups.MODES else each.target].append(each)
        for each in index.each(op.GroupDecorate):
            for target in each.targets:
                found[target].append(each)
        return found
