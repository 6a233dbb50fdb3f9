"""Changes that a runtime asks for, as opposed to repairs."""

from collections.abc import Collection, Mapping, Sequence

from globargs.spirv.binary import groups, op
from globargs.spirv.binary.editor import Editor
from globargs.spirv.binary.enums import Decoration, Mode
from globargs.spirv.binary.index import Index


def specialised(module: bytes, values: Mapping[int, bytes]) -> bytes:
    """Fixes each specialisation constant at the value given for its id, or else at its default.

    Sizes and initial values may depend on them, so the driver cannot do this afterwards.
    """
    index = Index(module)
    marks = index.decorated(Decoration.SPEC_ID)
    if not marks:
        return module
    editor = Editor(index)
    chosen = {target: values.get(index.words[at + 3]) for target, at in marks.items()}
    for at in index.find(op.SpecConstantTrue, op.SpecConstantFalse, op.SpecConstant):
        _fix(editor, at, chosen.get(index.words[at + 2]))
    for at in set(marks.values()):
        editor.remove(at)
    return editor.finish()


def _fix(editor: Editor, at: int, value: bytes | None) -> None:
    opcode, end = editor.index.opcode(at), editor.index.end(at)
    if opcode == op.SpecConstant:
        opcode = op.Constant
        if value is not None:
            number = int.from_bytes(value, "little")
            for position in range(at + 3, end):
                number, editor.words[position] = divmod(number, 1 << 32)
    else:
        is_true = opcode == op.SpecConstantTrue if value is None else any(value)
        opcode = op.ConstantTrue if is_true else op.ConstantFalse
    editor.words[at] = (end - at) << 16 | opcode


def kernels(index: Index) -> dict[str, int]:
    """By name, where each entry point is."""
    return {index.string(at, 3): at for at in index.find(op.EntryPoint)}


def with_only(module: bytes, names: Collection[str], size: Sequence[int] = ()) -> bytes:
    """Keeps these entry points alone. They come to require the work-group `size`, if given."""
    index = Index(module)
    editor, words = Editor(index), index.words
    entries = kernels(index)
    staying = {words[at + 2] for name, at in entries.items() if name in names}
    for name, at in entries.items():
        if name not in names:
            editor.remove(at)
    for at in index.find(*groups.MODES):
        if words[at + 1] not in staying or (size and words[at + 2] == Mode.LOCAL_SIZE_HINT):
            editor.remove(at)
    for function in sorted(staying) if size else ():
        editor.add(op.ExecutionMode, function, Mode.LOCAL_SIZE, *size)
    return editor.finish()
