"""No driver has a heap, so a module that allocates gets one as two more globals.

In a module that came as bitcode, the LLVM pass of the same name has added those already.
"""

import re
from functools import cache, partial

from globargs.model import heap, sizes
from globargs.model.target import Target
from globargs.spirv.binary import op
from globargs.spirv.binary.editor import string
from globargs.spirv.binary.enums import Decoration, Space
from globargs.spirv.binary.named import Operands
from globargs.spirv.ir.builder import Builder, replace_each
from globargs.spirv.ir.code import Instruction
from globargs.spirv.ir.program import Program
from globargs.spirv.passes.heap import allocator

SUMMARY = "defines malloc, free, new and delete, on a heap that is one more global"

_PREPARED = re.compile(f"({heap.MALLOC}|{heap.FREE})([1-9][0-9]{{3,9}})")


def run(program: Program, target: Target) -> bool:
    index, outline = program.index, program.outline
    live = sorted(outline.reached(outline.entry_points))
    called = set[int]().union(*(outline.called[function] for function in live))
    names = {
        callee: name
        for callee, name in index.imports.items()
        if callee in called
        and any(p.fullmatch(name) for p in (_PREPARED, heap.ALLOCATES, heap.RELEASES))
    }
    allocates = any(map(heap.ALLOCATES.fullmatch, names.values()))
    calls = index.where(Operands.function, names, index.code(op.FunctionCall))
    return replace_each(
        program,
        program.functions_at(calls),
        lambda each: each.opcode == op.FunctionCall and each.function in names,
        _Calls(program, names, sizes.HEAP.bytes(target.sizes.heap) if allocates else 0).replace,
    )


class _Calls:
    def __init__(self, program: Program, names: dict[int, str], size: int) -> None:
        """`size` is 0 if the module needs no further heap."""
        self._program = program
        self._names = names
        self._size = size
        self._word = program.editor.integer_type(64) if names else 0
        self._function = cache(partial(_function, program))
        variables = heap.layout(size).sizes.items() if size else ()
        self._variables = [_variable(program, *each) for each in variables]

    def replace(self, code: Builder, call: Instruction) -> int | None:
        program, name, arguments = self._program, self._names[call.function], call.arguments
        if prepared := _PREPARED.fullmatch(name):
            call.function = self._function(prepared[1], int(prepared[2]))
            code.keep(call)
        elif allocates := heap.ALLOCATES.fullmatch(name):
            align = arguments[1] if allocates[1] else code.editor.integer(64, heap.ALIGNMENT)
            address = self._call(code, heap.MALLOC, arguments[0], align)
            pointer = code.value(
                op.ConvertUToPtr, program.in_space(call.type, Space.GLOBAL), address
            )
            return code.cast(op.PtrCastToGeneric, call.type, pointer)
        elif self._size:
            self._call(code, heap.FREE, arguments[0])
        return None

    def _call(self, code: Builder, which: str, *arguments: int) -> int:
        program, callee = self._program, self._function(which, self._size)
        words = [
            code.cast(op.ConvertPtrToU if program.space_of(a) else op.UConvert, self._word, a)
            for a in (*self._variables, *arguments)
        ]
        return code.value(op.FunctionCall, program.function(callee).head.type, callee, *words)


def _function(program: Program, which: str, size: int) -> int:
    return (allocator.malloc if which == heap.MALLOC else allocator.free)(
        program, heap.layout(size)
    )


def _variable(program: Program, name: str, size: int) -> int:
    editor = program.editor
    held = editor.type(op.TypeArray, editor.integer_type(64), editor.integer(32, size // 8))
    variable = program.variable(Space.GLOBAL, held, program.null(held))
    editor.add(op.Name, variable, *string(name))
    editor.add(op.Decorate, variable, Decoration.ALIGNMENT, heap.ALIGNMENT)
    return variable
