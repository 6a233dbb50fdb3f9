"""Local memory through which the work-items of a work-group pass scalars to each other."""

from functools import cached_property

from globargs.spirv.binary import op
from globargs.spirv.binary.enums import Scope, Space
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.program import Program

MOST_ITEMS = 1024
MOST_SUBGROUPS = MOST_ITEMS // 4
_FENCE = 0x8 | 0x100 | 0x200  # Acquire and release, in local and global memory.


class Exchange:
    """`count` slots, each for a truth value or a number of up to `bits` bits."""

    def __init__(self, program: Program, bits: int, count: int) -> None:
        self._program = program
        self._word = program.editor.integer_type(bits)
        self._count = count

    def write(self, code: Builder, slot: int, value: int) -> None:
        if bits := code.program.bits(code.program.type_of(value)):
            value = code.cast(op.Bitcast, code.editor.integer_type(bits), value)
        else:
            value = code.select(value, code.editor.integer(32, 1), code.editor.integer(32, 0))
        code.do(op.Store, self.place(code, slot), code.cast(op.UConvert, self._word, value))

    def read(self, code: Builder, slot: int, type_id: int) -> int:
        word = code.load(self.place(code, slot))
        if bits := code.program.bits(type_id):
            narrow = code.cast(op.UConvert, code.editor.integer_type(bits), word)
            return code.cast(op.Bitcast, type_id, narrow)
        return code.equals(word, 1)

    def place(self, code: Builder, slot: int) -> int:
        pointer = code.editor.pointer_type(Space.LOCAL, self._word)
        return code.value(op.InBoundsAccessChain, pointer, self._variable, slot)

    @cached_property
    def _variable(self) -> int:
        editor = self._program.editor
        array = editor.type(op.TypeArray, self._word, editor.integer(32, self._count))
        return self._program.variable(Space.LOCAL, array)


def barrier(code: Builder, scope: int = Scope.WORKGROUP) -> None:
    group = code.editor.integer(32, scope)
    code.do(op.ControlBarrier, group, group, code.editor.integer(32, _FENCE))
