"""Where a translator may have lost the sign of a truth value. See llvm/passes/signed_truths.py."""

from globargs.spirv.binary import op
from globargs.spirv.binary.named import Operands
from globargs.spirv.binary.outline import Outline
from globargs.spirv.ir.program import Program
from globargs.support.names import show


def warnings(outline: Outline) -> list[str]:
    index, program = outline.index, Program(outline)

    def equals(value: int, number: int) -> bool:
        if value not in index.declared:
            return False
        made = program.definition(value)
        parts = made.inputs() if made.opcode == op.ConstantComposite else [value]
        is_null = made.opcode == op.ConstantNull
        return not number if is_null else all(program.number(part) == number for part in parts)

    ones = {
        each.id
        for each in index.views(index.code(op.Select))
        if equals(each.object_1, 1) and equals(each.object_2, 0)
    }
    conversions = index.where(Operands.operand, ones, index.code(op.ConvertSToF))
    names = dict.fromkeys(outline.name(outline.body_at(at).id) for at in conversions)
    return [
        f"{show(name)} converts a comparison to a float, and if it was optimised, its compiler has "
        "turned -1 into +1 there; build with `globargs wrap`, or write `a < b ? -1.0f : 0.0f`"
        for name in names
    ]
