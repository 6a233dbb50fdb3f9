"""Defines what chipStar would link in at run time: float atomics, and the warp's ballot.

Its own library aborts the AMD compiler, and has double atomics only if the device reports doubles.
"""

import re

from globargs.model import chipstar
from globargs.model.target import Target
from globargs.spirv.binary import op
from globargs.spirv.binary.enums import Capability, Decoration, Scope, Space
from globargs.spirv.binary.named import Operands
from globargs.spirv.ir.builder import Builder, replace_each
from globargs.spirv.ir.code import Instruction
from globargs.spirv.ir.program import Program
from globargs.spirv.passes import idioms

SUMMARY = "defines chipStar's float atomics and ballot, so that no link is needed"

_ATOMIC = re.compile(chipstar.FLOAT_ATOMIC)
_GENERIC_POINTER = 38
_RELAXED = 0


def run(program: Program, target: Target) -> bool:
    index = program.index
    ours = {
        f: name
        for f, name in index.imports.items()
        if name == chipstar.BALLOT or _ATOMIC.fullmatch(name)
    }
    calls = index.where(Operands.function, ours, index.code(op.FunctionCall))

    def is_ours(each: Instruction) -> bool:
        return each.opcode == op.FunctionCall and each.function in ours

    def build(code: Builder, call: Instruction) -> int:
        atomic = _ATOMIC.fullmatch(ours[call.function])
        return _atomic(code, call, atomic[1]) if atomic else _ballot(code, call)

    replace_each(program, program.functions_at(calls), is_ours, build)
    program.remove_functions(ours)
    _hide_telltales(program)
    return bool(ours)


def _atomic(code: Builder, call: Instruction, operation: str) -> int:
    program, editor = code.program, code.editor
    pointer, value = call.arguments
    if program.space_of(pointer) is None:
        editor.require(_GENERIC_POINTER)
        pointer = code.value(
            op.ConvertUToPtr, editor.pointer_type(Space.GENERIC, call.type), pointer
        )

    def new(old: int) -> int:
        if operation == "add":
            return code.compute(op.FAdd, old, value)
        is_better = op.FOrdLessThan if operation == "min" else op.FOrdGreaterThan
        return code.select(code.compare(is_better, value, old), value, old)

    scope, semantics = editor.integer(32, Scope.DEVICE), editor.integer(32, _RELAXED)
    return idioms.update_atomically(code, pointer, call.type, scope, semantics, new)


def _ballot(code: Builder, call: Instruction) -> int:
    editor = code.editor
    editor.require(Capability.GROUP_NON_UNIFORM_BALLOT)
    word = editor.integer_type(32)
    vote = code.compute(op.LogicalNot, code.equals(call.arguments[0], 0))
    subgroup = editor.integer(32, Scope.SUBGROUP)
    words = code.value(
        op.GroupNonUniformBallot, editor.type(op.TypeVector, word, 4), subgroup, vote
    )
    low = code.value(op.VectorShuffle, editor.type(op.TypeVector, word, 2), words, words, 0, 1)
    return code.value(op.Bitcast, call.type, low)


def _hide_telltales(program: Program) -> None:
    index = program.index
    linked = index.decorated(Decoration.LINKAGE)
    for named in (
        {*index.names, *linked} - index.imports.keys() - program.outline.entry_points.keys()
    ):
        if named not in index.declared and re.search(chipstar.LINKS_LIBRARY, index.symbol(named)):
            for at in filter(None, (index.names.get(named), linked.get(named))):
                program.editor.remove(at)
