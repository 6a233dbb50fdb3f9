"""Mesa takes every generic pointer that it cannot trace for a global one, so none is left to it.

Where a pointer's space can be inferred it gets that space's type, in a copy of the function for
each combination that it is called with. The rest become global pointers, with flags beside them
(flags.py) or else a tag in them (tags.py).
"""

from globargs.model.quirks import Quirk
from globargs.model.target import Target
from globargs.plan import callgraph
from globargs.spirv.analysis.spaces import Context, Inference, ManyCopies
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.enums import INLINE, Space
from globargs.spirv.binary.named import Operands
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.code import Function
from globargs.spirv.ir.program import Program
from globargs.spirv.ir.promote import promote_pointers
from globargs.spirv.passes.generic_pointers import tracing
from globargs.spirv.passes.generic_pointers.rewrite import Copy, Rewriter

SUMMARY = "resolves generic pointers, and tags those whose space is known only at run time"


def run(program: Program, target: Target) -> bool:
    outline = program.outline
    live = dict.fromkeys(sorted(outline.reached(outline.entry_points)))
    if not live or callgraph.cycles({function: outline.callees[function] for function in live}):
        return False  # A library has no callers yet, and a cycle that is left is refused.
    by_value = _generic_by_value(program)
    holders = [f for f in program.functions_with(*tracing.CASTS) if f.id in live]
    if not by_value and tracing.to_inline(program, holders, through_calls=False) is not None:
        return False

    functions = {function: program.function(function) for function in live}
    for function in functions.values():
        _copy_arguments(program, function, by_value)
        promote_pointers(program, function)
    try:
        inference, copies = _infer(program, functions, spends=False)
    except ManyCopies:
        # `guarded_loads` would take a pointer that is left generic for a global one.
        may_be_radeon = Quirk.SLOW_GLOBAL_READS in target.quirks
        if may_be_radeon and _leave_to_inlining(program, functions):
            return True
        inference, copies = _infer(program, functions, spends=True)
    for copy in copies.values():
        copy.retype(program)
    for copy in copies.values():
        Rewriter(program, target, inference, copy, copies).run()
    program.remove_functions(outline.bodies.keys() - functions.keys())
    _make_generic_types_global(program)
    return True


def _leave_to_inlining(program: Program, functions: dict[int, Function]) -> bool:
    """If that is enough. Mesa inlines far faster than it reads as many copies."""
    for function in functions.values():
        tracing.drop_idle_phis(program, function)
    inlined = tracing.to_inline(program, functions.values(), through_calls=True)
    for function in inlined or ():
        function.head.function_control = INLINE
    return inlined is not None


def _infer(
    program: Program, functions: dict[int, Function], *, spends: bool
) -> tuple[Inference, dict[Context, Copy]]:
    inference = Inference(program, functions, spends=spends)
    kernels = [inference.of_kernel(kernel) for kernel in program.outline.entry_points]
    return inference, _copies(program, inference, kernels)


def _generic_by_value(program: Program) -> dict[int, int]:
    """Each generic parameter that stands for a copy of what it points at, with its decoration."""
    index = program.index
    return {
        parameter: index.by_value[parameter]
        for parameter, at in index.by_id(index.find(op.FunctionParameter)).items()
        if parameter in index.by_value and program.space(index.type_at(at)) == Space.GENERIC
    }


def _copy_arguments(program: Program, function: Function, by_value: dict[int, int]) -> None:
    """Such a parameter has two spaces, the argument's and the copy's, so the copy is spelt out."""
    parameters = [each for each in function.parameters if each.id in by_value]
    if not parameters:
        return
    copies = {each.id: program.editor.new_id() for each in parameters}
    function.rename(copies)
    first = next(each for each in function.instructions() if each.opcode not in groups.VARIABLES)
    code = Builder(program, function)
    for _ in code.visit(lambda each: each is first):
        for each in parameters:
            program.editor.remove(by_value[each.id])
            variable = code.variable(program.pointee(each.type))
            code.do(op.CopyMemory, variable, each.id)
            code.value(op.PtrCastToGeneric, each.type, variable, result=copies[each.id])
        code.keep(first)


def _copies(program: Program, inference: Inference, kernels: list[Context]) -> dict[Context, Copy]:
    """A function for each context that is used. The first to want a function gets the original."""
    copies: dict[Context, Copy] = {}
    taken = set()
    pending = kernels[:]
    for context in pending:
        if context in copies:
            continue
        function, result = program.function(context.function), inference.results[context]
        if context.function in taken:
            function, names = program.clone(function)
            result = result._replace(
                spaces={names[value]: spaces for value, spaces in result.spaces.items()},
                callees={names[call]: callee for call, callee in result.callees.items()},
            )
        taken.add(context.function)
        copies[context] = Copy(program.outline.name(context.function), function, result)
        pending += result.callees.values()
    return copies


def _make_generic_types_global(program: Program) -> None:
    index, editor = program.index, program.editor
    types = [each.id for each in index.each(*groups.POINTER_TYPES)]
    for made in map(program.definition, [*types, *editor.declared]):
        if program.space(made.id) == Space.GENERIC:
            pointee = made.after(Operands.storage_class)
            program.redeclare(made.id, made.opcode, Space.GLOBAL, *pointee)
    for each in index.each(op.TypeForwardPointer):
        if each.storage_class == Space.GENERIC:
            editor.put(each.at, Operands.storage_class, Space.GLOBAL)
