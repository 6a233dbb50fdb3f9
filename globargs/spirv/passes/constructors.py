"""No driver runs a kernel that is marked as an initializer, so one of ours calls them in order."""

from globargs.model import reasons, tables
from globargs.model.target import Obstacle, Target, Unrepairable
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.editor import string
from globargs.spirv.binary.enums import KERNEL_MODEL, Mode
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.program import Program
from globargs.support.names import show

SUMMARY = "gathers the constructors in a kernel that runs before any other"


def run(program: Program, target: Target) -> bool:
    index, editor, words = program.index, program.editor, program.index.words
    modes = [(words[at + 1], words[at + 2]) for at in index.find(op.ExecutionMode)]
    marked = {f: mode for f, mode in modes if mode in (Mode.INITIALIZER, Mode.FINALIZER)}
    entries = [at for at in index.find(op.EntryPoint) if words[at + 2] in marked]
    if not entries:
        return False
    for function in marked.keys() & program.outline.bodies.keys():
        if program.outline.bodies[function].parameters:
            name = program.outline.name(function)
            cause = f"the initializer {show(name)} has parameters, which nothing could pass"
            raise Unrepairable(Obstacle(name, cause, "remove them"))
    void = editor.type(op.TypeVoid)
    code, interface = Builder.new_function(program, void), dict[int, None]()
    for at in entries:
        editor.remove(at)
        if marked[words[at + 2]] == Mode.INITIALIZER:
            code.value(op.FunctionCall, void, words[at + 2])
            interface |= dict.fromkeys(words[index.after_string(at, 3) : index.end(at)])
    code.do(op.Return)
    for at in index.find(*groups.MODES):
        if words[at + 1] in marked:
            editor.remove(at)
    if Mode.FINALIZER in marked.values():
        program.warnings.append(reasons.NO_DESTRUCTORS)
    editor.add(
        op.EntryPoint, KERNEL_MODEL, code.function.id, *string(tables.CONSTRUCTOR), *interface
    )
    return True
