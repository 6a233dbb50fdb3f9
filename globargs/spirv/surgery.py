"""Changes that a runtime asks for, as opposed to repairs."""

from collections.abc import Collection, Mapping, Sequence

from globargs.spirv.binary import groups, op
from globargs.spirv.binary.editor import Editor, instruction
from globargs.spirv.binary.enums import Decoration, Mode
from globargs.spirv.binary.index import Index, View


def specialised(module: bytes, values: Mapping[int, bytes]) -> bytes:
    """Fixes each specialisation constant at the value given for its id, or else at its default.

    Sizes and initial values may depend on them, so the driver cannot do this afterwards.
    """
    index = Index(module)
    marks = index.decorated(Decoration.SPEC_ID)
    if not marks:
        return module
    editor = Editor(index)
    chosen = {target: values.get(index.view(at).parameter) for target, at in marks.items()}
    for each in index.each(op.SpecConstantTrue, op.SpecConstantFalse, op.SpecConstant):
        editor.replace(each.at, _fixed(each, chosen.get(each.id)))
    for at in set(marks.values()):
        editor.remove(at)
    return editor.finish()


def _fixed(constant: View, value: bytes | None) -> list[int]:
    if constant.opcode != op.SpecConstant:
        is_true = constant.opcode == op.SpecConstantTrue if value is None else any(value)
        opcode = op.ConstantTrue if is_true else op.ConstantFalse
        return instruction(opcode, constant.type, constant.id)
    words = constant.operands
    if value is not None:
        words = [int.from_bytes(value[4 * n : 4 * n + 4], "little") for n in range(len(words))]
    return instruction(op.Constant, constant.type, constant.id, *words)


def kernels(index: Index) -> dict[str, int]:
    """By name, where each entry point is."""
    return {entry.name: entry.at for entry in index.each(op.EntryPoint)}


def with_only(module: bytes, names: Collection[str], size: Sequence[int] = ()) -> bytes:
    """Keeps these entry points alone. They come to require the work-group `size`, if given."""
    index = Index(module)
    editor, staying = Editor(index), set()
    for entry in index.each(op.EntryPoint):
        if entry.name in names:
            staying.add(entry.function)
        else:
            editor.remove(entry.at)
    for each in index.each(*groups.MODES):
        if each.function not in staying or (size and each.mode == Mode.LOCAL_SIZE_HINT):
            editor.remove(each.at)
    for function in sorted(staying) if size else ():
        editor.add(op.ExecutionMode, function, Mode.LOCAL_SIZE, *size)
    return editor.finish()
