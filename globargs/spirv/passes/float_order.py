"""A compiler may fuse a multiplication with an addition. Mesa takes that as leave to reorder.

That changes the last digits of a sum, and undoes compensated summation altogether. So we fuse
them ourselves, within a block as AMD's compiler does, and leave Mesa no liberties.
We fuse `-ffast-math` code too, since Mesa does not know the flag that translators write for it.
"""

from bisect import bisect_left
from collections.abc import Mapping

from globargs.model.target import Target
from globargs.spirv.binary import groups, op, std
from globargs.spirv.binary.editor import Code
from globargs.spirv.binary.enums import Decoration, Mode
from globargs.spirv.binary.index import View
from globargs.spirv.binary.named import Operands
from globargs.spirv.ir.program import Program

SUMMARY = "keeps floating-point sums and products in the order in which they were written"

_NO_LIBERTIES = 0
_MAY_FUSE = 0x10000
_STRICT = (Mode.CONTRACTION_OFF, Mode.FAST_MATH_DEFAULT)
"""Under these, only an operation's own flag lets it fuse."""


def run(program: Program, target: Target) -> bool:
    index, outline = program.index, program.outline
    marks = index.decorated(Decoration.FAST_MATH)
    flags = {result: index.view(at).parameter for result, at in marks.items()}
    settled = {
        result for result, bits in flags.items() if bits == _NO_LIBERTIES or bits & _MAY_FUSE
    }
    settled.update(index.decorated(Decoration.NO_CONTRACTION))
    sums, products = (
        {result: at for result, at in index.by_id(found).items() if result not in settled}
        for found in (index.code(op.FAdd, op.FSub), index.code(op.FMul))
    )
    unfused = outline.reached(m.function for m in index.each(*groups.MODES) if m.mode in _STRICT)
    fusable = {*index.where(Operands.operand_1, products, sums.values())}
    fusable.update(index.where(Operands.operand_2, products, sums.values()))
    fused = {
        each.id
        for each in index.views(sorted(fusable))
        if outline.body_at(each.at).id not in unfused and _fuse(program, each, products)
    }
    free = [r for r in (*sums, *products) if r not in flags and r not in fused]
    for result in free:
        program.editor.add(op.Decorate, result, Decoration.FAST_MATH, _NO_LIBERTIES)
    return bool(fused or free)


def _fuse(program: Program, total: View, products: Mapping[int, int]) -> bool:
    """Mesa's `mad` is fused where that is fast, and is never reordered."""
    labels = program.index.find(op.Label)
    block = labels[bisect_left(labels, total.at) - 1]
    left, right = total.operand_1, total.operand_2
    is_left = products.get(left, 0) > block
    if left == right or not (is_left or products.get(right, 0) > block):
        return False
    product, code = program.index.view(products[left if is_left else right]), Code(program.editor)
    factor, addend = product.operand_1, right if is_left else left
    if total.opcode == op.FSub and is_left:
        addend = code.value(op.FNegate, total.type, addend)
    elif total.opcode == op.FSub:
        factor = code.value(op.FNegate, total.type, factor)
    operands = (program.standard_set, std.mad, factor, product.operand_2, addend)
    code.do(op.ExtInst, total.type, total.id, *operands)
    program.editor.replace(total.at, code.words)
    return True
