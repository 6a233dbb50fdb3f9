"""In a compare-and-swap loop, only one thread of a wave gets through at each turn.

`float_atomics` and `chipstar_library` write such loops, which run anywhere. Once the card is known,
an addition becomes its own instruction if it has one, or else is first summed within the wave.
"""

from typing import NamedTuple

from globargs.model.target import Target
from globargs.spirv.binary import op
from globargs.spirv.binary.editor import string
from globargs.spirv.binary.enums import BuiltIn, Capability, Scope
from globargs.spirv.binary.search import reachable
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.code import Block, Instruction
from globargs.spirv.ir.program import Program
from globargs.spirv.passes import idioms

SUMMARY = "adds floats atomically with the card's instruction, or once for each wave"

_LOOP = [
    *(op.Phi, op.Bitcast, op.FAdd, op.Bitcast),
    *(op.AtomicCompareExchange, op.INotEqual, op.BranchConditional),
]
_COPIES = (op.Bitcast, op.CopyObject)
_EXTENSION = "SPV_EXT_shader_atomic_float_add"
_WITH_SUBGROUPS = 0x10300
_ORDERING = 0x1E
_REDUCE = 0

Uses = dict[int, list[Instruction]]


class _Addition(NamedTuple):
    block: Block
    swap: Instruction
    value: int
    is_used: bool
    """Whether anything needs the old value."""


def run(program: Program, target: Target) -> bool:
    changed = has_native = False
    for function in program.functions_with(op.AtomicCompareExchange):
        uses, chosen = function.uses(), {}
        for addition in filter(None, (_addition(program, b, uses) for b in function.blocks)):
            is_float = program.bits(addition.swap.type) == 32
            is_native = is_float and target.float_sums == "native"
            if is_native or _may_sum_in_wave(program, addition):
                leaving = addition.block.instructions[-1].false_label
                jump = Instruction(op.Branch, 0, 0, [leaving], (0,))
                addition.block.instructions = [addition.swap, jump]
                chosen[addition.swap] = addition, _natively if is_native else _in_wave
                changed, has_native = True, has_native or is_native
        function.drop_merge_hints()
        code = Builder(program, function)
        for swap in code.visit(chosen.__contains__):
            addition, build = chosen[swap]
            code.define(swap, build(code, addition))
    if has_native:
        program.editor.require(Capability.ATOMIC_FLOAT32_ADD)
        program.editor.add(op.Extension, *string(_EXTENSION))
    return changed


def _addition(program: Program, block: Block, uses: Uses) -> _Addition | None:
    """If the block is just the loop that `idioms.update_atomically` writes for one."""
    if [each.opcode for each in block.instructions] != _LOOP:
        return None
    guess, old, new, bits, swap, test, jump = block.instructions
    is_linked = (
        (swap.id, block.id) in guess.edges()
        and (old.operand, new.operand_1, bits.operand) == (guess.id, old.id, new.id)
        and (swap.value, swap.comparator) == (bits.id, guess.id)
        and (test.operand_1, test.operand_2) == (swap.id, guess.id)
        and (jump.condition, jump.true_label) == (test.id, block.id)
        and jump.false_label != block.id
    )
    inner = {each.id for each in (guess, old, new, bits, test)}
    is_closed = all(user in block.instructions for value in inner for user in uses[value])
    is_fixed = inner.isdisjoint((new.operand_2, swap.pointer))
    if not (is_linked and is_closed and is_fixed and program.bits(new.type) in (32, 64)):
        return None
    users = reachable(
        (user for user in uses[swap.id] if user not in block.instructions),
        lambda user: uses[user.id] if user.opcode in _COPIES else (),
    )
    return _Addition(block, swap, new.operand_2, any(u.opcode not in _COPIES for u in users))


def _may_sum_in_wave(program: Program, addition: _Addition) -> bool:
    """The threads that then add nothing get no old value, and order no memory."""
    semantics = program.number(addition.swap.equal)
    made = program.definition(addition.value)
    sources = [value for value, _ in made.edges()] if made.opcode == op.Phi else []
    is_summed = any(program.definition(v).opcode == op.GroupNonUniformFAdd for v in sources)
    return not (addition.is_used or is_summed or semantics is None or semantics & _ORDERING)


def _natively(code: Builder, addition: _Addition) -> int:
    swap, held = addition.swap, code.program.type_of(addition.value)
    pointer = idioms.pointing_to(code, swap.pointer, held)
    if addition.is_used:
        pointer = _seeming_to_vary(code, pointer)
    old = code.value(op.AtomicFAddEXT, held, pointer, swap.memory, swap.equal, addition.value)
    return code.value(op.Bitcast, swap.type, old)


def _seeming_to_vary(code: Builder, pointer: int) -> int:
    """Where all lanes share the address, Mesa adds once, and works out each lane's old value.

    It takes the addend times the lane's number, which for an infinity in lane 0 is a NaN.
    """
    program = code.program
    lane = code.load(program.built_in(BuiltIn.SUBGROUP_LOCAL_ID))
    # No square has this bit, and Mesa does not know that.
    zero = code.compute(op.BitwiseAnd, code.compute(op.IMul, lane, lane), code.like(lane, 2))
    zero = code.cast(op.UConvert, program.address_type, zero)
    address = code.compute(op.IAdd, code.address(pointer), zero)
    return code.value(op.ConvertUToPtr, program.type_of(pointer), address)


def _in_wave(code: Builder, addition: _Addition) -> int:
    program, editor, swap, own = code.program, code.editor, addition.swap, addition.value
    editor.require(Capability.GROUP_NON_UNIFORM_VOTE)
    editor.require(Capability.GROUP_NON_UNIFORM_ARITHMETIC)
    editor.words[1] = max(program.index.version, _WITH_SUBGROUPS)
    wave, held = editor.integer(32, Scope.SUBGROUP), program.type_of(own)
    is_shared = code.value(
        op.GroupNonUniformAllEqual, code.boolean, wave, code.address(swap.pointer)
    )
    is_first = code.value(op.GroupNonUniformElect, code.boolean, wave)
    total = code.branch(
        is_shared, lambda: code.value(op.GroupNonUniformFAdd, held, wave, _REDUCE, own), lambda: own
    )

    def add() -> int:
        idioms.update_atomically(
            code,
            swap.pointer,
            held,
            swap.memory,
            swap.equal,
            lambda old: code.compute(op.FAdd, old, total),
        )
        return 0

    adds = code.compute(op.LogicalOr, is_first, code.compute(op.LogicalNot, is_shared))
    code.branch(adds, add, lambda: 0)
    return program.null(swap.type)
