"""Changing the parameters of functions, with their calls and all that describes them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from globargs.model.facts import Signature
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.editor import Code, instruction, string
from globargs.spirv.binary.enums import Decoration
from globargs.spirv.binary.index import malformed
from globargs.spirv.binary.outline import Body
from globargs.spirv.globals.expand import Context, Frame

_PURE_OR_CONST = 0x4 | 0x8
_UNREAD = ((38, 5), (38, 7))  # FuncParamAttr NoCapture and NoReadWrite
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
            if callee := self._changes.get(self._index.words[at + 3]):
                self._change_call(at, callee, frame)
        return frame

    def _change_call(self, at: int, callee: Signature, frame: Frame) -> None:
        if (self._index.words[at] >> 16) - 4 < len(callee.dropped):
            raise malformed("a call has too few arguments", at)
        try:
            arguments = list(map(frame.arguments.__getitem__, callee.added))
        except KeyError:
            arguments = list(map(frame.argument, callee.added))
        self._editor.resize(at, len(callee.dropped), arguments)

    def _change_header(self, body: Body, change: Signature, frame: Frame, ids: range) -> None:
        editor, words = self._editor, self._index.words
        pointer = editor.byte_pointer
        parameters = self._symbols.parameters(body)
        own = len(parameters) - len(change.dropped)
        shape = (words[body.at + 4], own, len(ids))
        if shape not in self._types:
            types = [words[at + 1] for at in parameters[:own]] + [pointer] * len(ids)
            self._types[shape] = editor.type(op.TypeFunction, words[body.at + 1], *types)
        editor.words[body.at + 3] &= ~_PURE_OR_CONST
        editor.words[body.at + 4] = self._types[shape]
        added = instruction(op.FunctionParameter, pointer, 0) * len(ids)
        added[2::3] = ids
        editor.insert(self._index.end(parameters[-1] if parameters else body.at), added)
        for at, name in zip(parameters[own:], change.dropped, strict=True):
            editor.remove(at)
            editor.forgotten.add(words[at + 2])
            address = frame.convert(frame.address(self._context.slots[name]), words[at + 1])
            frame.do(op.CopyObject, words[at + 1], words[at + 2], address)
        if body.id in self._symbols.entry_points:
            self._describe_kernel(body, change)
        if body.id not in self._symbols.entry_points or body.id in self._called:
            self._unexport(body.id)

    def _unexport(self, function: int) -> None:
        if at := self._index.decorated(Decoration.LINKAGE).get(function):
            self._editor.remove(at)

    def _describe_kernel(self, body: Body, change: Signature) -> None:
        index = self._index
        for entry in self._symbols.entry_points[body.id]:
            for kind, addition in ARGUMENT_STRINGS.items():
                prefix = f"{kind}.{index.string(entry, 3)}."
                for at in self._argument_strings.get(prefix, ()):
                    entries = index.string(at, 2).removeprefix(prefix).split(",")[:-1]
                    own = entries[: len(entries) - len(change.dropped)]
                    text = prefix + "".join(f"{e}," for e in own) + addition * len(change.added)
                    replacement = instruction(op.String, index.words[at + 1], *string(text))
                    self._editor.replace(at, replacement)

    @cached_property
    def _argument_strings(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for at in self._index.find(op.String):
            text = self._index.string(at, 2)
            if text.startswith(tuple(ARGUMENT_STRINGS)):
                found[text.partition(",")[0].rpartition(".")[0] + "."].append(at)
        return found

    def launch_code(self, body: Body, frame: Frame, records: bool) -> Launch:
        """Where to put what a changed kernel does only when the host launches it."""
        index, change = self._index, self._changes[body.id]
        own = self._symbols.parameters(body)
        own = own[: len(own) - len(change.dropped)]
        parameters = [(index.words[at + 1], index.words[at + 2]) for at in own]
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
        index, editor = self._index, self._editor
        for parameter in parameters:
            for at in self._attachments.get(parameter, ()):
                if index.opcode(at) == op.GroupDecorate:
                    group = self._attachments.get(index.words[at + 1], ())
                else:
                    group = [at]
                for decoration in group:
                    if (
                        tuple(index.tail(decoration, 2)) in _UNREAD
                        and index.opcode(decoration) == op.Decorate
                    ):
                        editor.remove(decoration)

    def _separate_from_namesake(self, wrapper: Body, records: bool) -> None:
        """PoCL launches the function that has the entry point's name instead of its wrapper,
        which is right only while the wrapper does nothing but pass its arguments on."""
        index, change = self._index, self._changes[wrapper.id]
        names = {index.string(at, 3) for at in self._symbols.entry_points[wrapper.id]}
        for callee in self._symbols.callees[wrapper.id]:
            differs = records or self._changes.get(callee, _UNCHANGED) != change
            if differs and index.symbol(callee) in names:
                self._unexport(callee)
                if callee in index.names:
                    self._editor.remove(index.names[callee])

    def _split(self, body: Body, inner: Launch) -> Launch:
        """Drivers refuse an entry point that is also called, so a wrapper takes over that role."""
        index, editor, words = self._index, self._editor, self._editor.words
        wrapper = editor.new_id()
        head = Code(editor)
        head.do(op.Function, words[body.at + 1], wrapper, 0, words[body.at + 4])
        parameters = [(t, head.value(op.FunctionParameter, t)) for t, _ in inner.parameters]
        pointer = editor.byte_pointer
        implicit = {name: head.value(op.FunctionParameter, pointer) for name in inner.implicit}
        head.do(op.Label, editor.new_id())
        tail = Code(editor)
        own = [result for _, result in parameters]
        tail.value(op.FunctionCall, words[body.at + 1], body.id, *own, *implicit.values())
        tail.do(op.Return)
        tail.do(op.FunctionEnd)
        for at in self._symbols.entry_points[body.id]:
            words[at + 2] = wrapper
        for at in self._attachments.get(body.id, ()):
            if index.opcode(at) in (op.Name, *groups.MODES):
                words[at + 1] = wrapper
        for (_, old), new in zip(inner.parameters, own, strict=True):
            for at in self._attachments.get(old, ()):
                if index.opcode(at) == op.GroupDecorate:
                    editor.add(op.GroupDecorate, words[at + 1], new)
                elif at not in editor.removed:
                    editor.add(index.opcode(at), new, *index.tail(at, 2))
        return Launch(head, parameters, implicit, tail.words)

    @cached_property
    def _attachments(self) -> dict[int, list[int]]:
        """By id, its names, decorations and execution modes."""
        index, found = self._index, defaultdict(list)
        for at in index.find(op.Name, *groups.MODES, *groups.DECORATIONS):
            found[index.words[at + 1]].append(at)
        for at in index.find(op.GroupDecorate):
            for target in index.tail(at, 2):
                found[target].append(at)
        return found
