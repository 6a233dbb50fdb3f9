"""No driver runs a kernel that is marked as an initializer, so one of ours calls them in order."""

from globargs.model import reasons, tables
from globargs.model.target import Obstacle, Target, Unrepairable
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.editor import string
from globargs.spirv.binary.enums import KERNEL_MODEL, Mode
from globargs.spirv.binary.named import Operands
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.program import Program
from globargs.support.names import show

SUMMARY = "gathers the constructors in a kernel that runs before any other"


def run(program: Program, target: Target) -> bool:
    index, editor = program.index, program.editor
    modes = index.each(op.ExecutionMode)
    marked = {m.function: m.mode for m in modes if m.mode in (Mode.INITIALIZER, Mode.FINALIZER)}
    entries = [entry for entry in index.each(op.EntryPoint) if entry.function in marked]
    if not entries:
        return False
    for function in marked.keys() & program.outline.bodies.keys():
        if program.outline.bodies[function].parameters:
            name = program.outline.name(function)
            cause = f"the initializer {show(name)} has parameters, which nothing could pass"
            raise Unrepairable(Obstacle(name, cause, "remove them"))
    void = editor.type(op.TypeVoid)
    code, interface = Builder.new_function(program, void), dict[int, None]()
    for entry in entries:
        editor.remove(entry.at)
        if marked[entry.function] == Mode.INITIALIZER:
            code.value(op.FunctionCall, void, entry.function)
            interface |= dict.fromkeys(entry.interface)
    code.do(op.Return)
    for at in index.where(Operands.function, marked, index.find(*groups.MODES)):
        editor.remove(at)
    if Mode.FINALIZER in marked.values():
        program.warnings.append(reasons.NO_DESTRUCTORS)
    name_words = string(tables.CONSTRUCTOR)
    editor.add(op.EntryPoint, KERNEL_MODEL, code.function.id, *name_words, *interface)
    return True
