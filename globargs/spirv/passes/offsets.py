"""Mesa works out every address as written, in 64 bits. An AMD instruction can do much of that free.

It adds a constant, and in global memory an unsigned 32-bit offset too. So constants are taken out
of indexes, and offsets that fit 32 bits are worked out in 32, as all those into local memory are.
"""

from globargs.model.target import Target
from globargs.spirv.analysis import pointers
from globargs.spirv.analysis.arithmetic import signed
from globargs.spirv.analysis.sums import Sum, Sums
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.enums import Decoration, Space
from globargs.spirv.binary.named import Operands
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.code import Instruction
from globargs.spirv.ir.program import Program
from globargs.spirv.passes import idioms

SUMMARY = "works out addresses in 32 bits, and takes constants out of indexes"

_SHORT, _LONG = 32, 64
_BITWISE = (op.BitwiseAnd, op.BitwiseOr, op.BitwiseXor)
_FAR = (Space.GLOBAL, Space.CONSTANT, Space.GENERIC)


def run(program: Program, target: Target) -> bool:
    index = program.index
    if program.address_bits != _LONG:
        return False
    constants = set(index.declared)
    chains = index.code(*groups.TYPED_CHAINS)
    varying = [at for at in chains if not constants.issuperset(index.parts(at)[1:])]
    sums, changed = Sums(program), False
    for function in program.functions_at(varying):
        local, far = {}, {}
        for chain in function.instructions(*groups.TYPED_CHAINS):
            root = program.definition(pointers.root(program, chain.base))
            space = program.space(root.type)
            # A variable is left alone, since it may be a built-in.
            is_far = space in _FAR and root.opcode not in groups.VARIABLES
            if space == Space.LOCAL and (indexes := _short_indexes(sums, chain)):
                local[chain] = indexes
            elif is_far and (offset := _better_offset(sums, chain)):
                far[chain] = offset
        code = Builder(program, function)
        for chain in code.visit({*local, *far}.__contains__):
            changed = True
            if chain in far:
                code.define(chain, _by_bytes(code, sums, chain, far[chain]))
            else:
                new = {old: _build(code, sums, to, _SHORT) for old, to in local[chain].items()}
                chain.rename(new)
                code.keep(chain)
    return changed


def _short_indexes(sums: Sums, chain: Instruction) -> dict[int, Sum]:
    """Mesa's local addresses wrap at 32 bits, so higher bits cannot matter."""
    long = [value for value in chain.after(Operands.base) if sums.width(value) == _LONG]
    found = {value: sums.of(value, _SHORT) for value in long}
    return {
        value: total
        for value, total in found.items()
        if total.terms and (total.constant or list(total.terms.values()) != [1])
    }


def _better_offset(sums: Sums, chain: Instruction) -> Sum | None:
    """None if Mesa does as well with the chain as it is."""
    total = sums.offset(chain)
    if total is None:
        return None
    parts = [sums.of(step, _LONG) for step in chain.after(Operands.base)]
    frees_constant = any(p.constant and sums.width(v) < _LONG for p in parts for v, _ in p.terms)
    shapes = [(sums.width(v) <= _SHORT, is_signed, n) for (v, is_signed), n in total.terms.items()]
    is_done = shapes == [(True, False, 1)]
    is_better = frees_constant or (_is_short(sums, total) and not is_done)
    return total if total.terms and is_better else None


def _is_short(sums: Sums, total: Sum) -> bool:
    most = sums.most(total)
    return most is not None and not most >> _SHORT


def _by_bytes(code: Builder, sums: Sums, chain: Instruction, total: Sum) -> int:
    """Neither step is marked as in bounds, since only the two together need be."""
    is_short = _is_short(sums, total)
    varying = _build(code, sums, Sum(total.terms), _SHORT if is_short else _LONG)
    pointer = idioms.pointing_to(code, chain.base, code.editor.integer_type(8))
    if is_short:
        varying = code.value(op.UConvert, code.program.address_type, varying)
        # This changes no value. It keeps the conversion whole until AMD's compiler looks for it.
        code.editor.add(op.Decorate, varying, Decoration.SATURATED)
    pointer = code.compute(op.PtrAccessChain, pointer, varying)
    if total.constant:
        pointer = code.compute(
            op.PtrAccessChain, pointer, code.like(varying, signed(total.constant, _LONG))
        )
    return code.cast(op.Bitcast, chain.type, pointer)


def _build(code: Builder, sums: Sums, total: Sum, bits: int) -> int:
    kind, parts = code.editor.integer_type(bits), []
    for (value, is_signed), factor in total.terms.items():
        width = sums.width(value)
        if width < bits == _SHORT and not is_signed:
            part = _low_bits(code, sums, value)
            part = code.compute(op.BitwiseAnd, part, code.like(part, (1 << width) - 1))
        else:
            part = code.cast(op.SConvert if is_signed else op.UConvert, kind, value)
        parts.append(part if factor == 1 else code.compute(op.IMul, part, code.like(part, factor)))
    result, *others = parts
    if total.constant:
        others.append(code.editor.integer(bits, total.constant))
    for other in others:
        result = code.compute(op.IAdd, result, other)
    return result


def _low_bits(code: Builder, sums: Sums, narrow: int) -> int:
    """In 32 bits, with anything above them. Working on single bytes costs the card more."""
    program, kind = code.program, code.editor.integer_type(_SHORT)

    def widened(value: int) -> int:
        made = program.definition(value)
        is_cut = sums.is_resize(made) and program.type_of(made.operand) == kind
        return made.operand if is_cut else code.value(op.UConvert, kind, value)

    made = program.definition(narrow)
    if made.opcode in _BITWISE:
        return code.compute(made.opcode, widened(made.operand_1), widened(made.operand_2))
    return widened(narrow)
