"""In a program that was built without `wrap`, chipStar does not look for a stack overflow.

So the module gets a flag that the layer watches, and the same idle calls that
llvm/passes/abort_flag.py makes. They have to be there before globals are converted.
"""

from globargs.model import tables
from globargs.model.target import Target
from globargs.plan import callgraph
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.editor import string
from globargs.spirv.binary.enums import Space
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.program import Program
from globargs.spirv.passes.recursion import cycles, stack

SUMMARY = "lets a stack overflow end the program, as a failed assert does"


def run(program: Program, target: Target) -> bool:
    outline, editor = program.outline, program.editor
    recursive = [function for cycle in callgraph.cycles(outline.callees) for function in cycle]
    owners = stack.owners(program)
    kernels = owners & cycles.callers_of(outline.callees, recursive, owners)
    if not kernels or tables.ABORT_IF in map(outline.name, outline.bodies):
        return False
    word, void = editor.integer_type(32), editor.type(op.TypeVoid)
    flag = program.variable(Space.GLOBAL, word, program.null(word))
    editor.add(op.Name, flag, *string(tables.OVERFLOW_FLAG))
    setter = Builder.new_function(program, void, word)
    editor.add(op.Name, setter.function.id, *string(tables.ABORT_IF))
    wanted = setter.function.parameters[0].id
    setter.when(setter.equals(wanted, 1), lambda: setter.do(op.Store, flag, wanted))
    setter.leave()
    for function in map(program.function, sorted(kernels)):
        code = Builder(program, function)
        first = next(i for i in function.instructions() if i.opcode not in groups.VARIABLES)
        for _ in code.visit({first}.__contains__):
            code.value(op.FunctionCall, void, setter.function.id, editor.integer(32, 0))
            code.keep(first)
    return True
