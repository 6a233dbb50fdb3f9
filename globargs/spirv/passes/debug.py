"""Removing debug information. Names stay: globals and kernels are found by them."""

from globargs.model.target import Target
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.named import Operands
from globargs.spirv.globals.signatures import ARGUMENT_STRINGS
from globargs.spirv.ir.program import Program

_DEBUG_EXTENSIONS = (
    "SPV_KHR_non_semantic_info",
    "SPV_KHR_relaxed_extended_instruction",
    "SPV_INTEL_debug_module",
)
_DEBUG_MODULE_CAPABILITY = 6114

SUMMARY = "drops debug information"


def run(program: Program, target: Target) -> bool:
    index, editor = program.index, program.editor
    for at in index.find(op.Line, op.NoLine, op.SourceContinued, op.ModuleProcessed):
        editor.remove(at)
    for source in index.each(op.Source):
        editor.resize(source.at, len(source.after(Operands.version)), [])
    needed: set[int] = set()
    for at in index.find(*groups.EXTENDED):
        if index.is_debug(at):
            editor.delete(at)
        else:
            needed.update(index.view(at).arguments)
    for text in index.each(op.String):
        if text.id not in needed and not text.name.startswith(tuple(ARGUMENT_STRINGS)):
            editor.delete(text.at)
    for result in index.debug_sets:
        editor.delete(index.definition(result))
    others = [name for s, name in index.extended_sets.items() if s not in index.debug_sets]
    if not any(name.startswith("NonSemantic.") for name in others):
        for extension in index.each(op.Extension):
            if extension.name in _DEBUG_EXTENSIONS:
                editor.remove(extension.at)
    for each in index.each(op.Capability):
        if each.capability == _DEBUG_MODULE_CAPABILITY:
            editor.remove(each.at)
    return True
