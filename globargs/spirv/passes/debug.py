"""Removing debug information. Names stay: globals and kernels are found by them."""

from globargs.model.target import Target
from globargs.spirv.binary import groups, op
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
    index, editor, words = program.index, program.editor, program.index.words
    for at in index.find(op.Line, op.NoLine, op.SourceContinued, op.ModuleProcessed):
        editor.remove(at)
    for at in index.find(op.Source):
        editor.resize(at, (words[at] >> 16) - 3, [])
    needed: set[int] = set()
    for at in index.find(*groups.EXTENDED):
        if index.is_debug(at):
            editor.remove(at)
            editor.forgotten.add(words[at + 2])
        else:
            needed.update(index.tail(at, 5))
    for at in index.find(op.String):
        if words[at + 1] not in needed and not index.string(at, 2).startswith(
            tuple(ARGUMENT_STRINGS)
        ):
            editor.remove(at)
            editor.forgotten.add(words[at + 1])
    for at in index.find(op.ExtInstImport):
        if words[at + 1] in index.debug_sets:
            editor.remove(at)
            editor.forgotten.add(words[at + 1])
    others = [name for s, name in index.extended_sets.items() if s not in index.debug_sets]
    if not any(name.startswith("NonSemantic.") for name in others):
        for at in index.find(op.Extension):
            if index.string(at, 1) in _DEBUG_EXTENSIONS:
                editor.remove(at)
    for at in index.find(op.Capability):
        if words[at + 1] == _DEBUG_MODULE_CAPABILITY:
            editor.remove(at)
    return True
