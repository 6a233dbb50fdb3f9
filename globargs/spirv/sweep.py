"""Deleting variables, with the constants that only they need and whatever describes them."""

from collections.abc import Iterable, Set

from globargs.errors import Error
from globargs.names import show
from globargs.spirv import op
from globargs.spirv.editor import Editor, instruction
from globargs.spirv.symbols import Symbols

_CONSTANTS = (
    *op.COMPOSITES,
    op.SpecConstantOp,
    op.ConstantFunctionPointerINTEL,
    op.ConstantNull,
    op.Undef,
)
# Finding out whether a number is used means reading all the code, which a few do not repay.
_FEWEST_NUMBERS_SWEPT = 512
_DEBUG_INFO_NONE = 0


def sweep(symbols: Symbols, editor: Editor, variables: Set[int], used: Set[int]) -> None:
    """`used` has the variables and the address expressions that functions still name."""
    index, words = symbols.index, symbols.index.words
    everything = {**symbols.variables, **symbols.tables}
    initializers = [everything[variable].initializer for variable in variables]
    inputs, numbers = _made_from(symbols, [*initializers, *symbols.expressions])
    if len(numbers) < _FEWEST_NUMBERS_SWEPT:
        numbers = set()

    plain = inputs.keys() - symbols.expressions.keys()
    live = {*used, *(words[p] for _, p, _ in index.mentions(plain, index.code_start, len(words)))}
    if numbers:
        live |= numbers.intersection(memoryview(words)[index.code_start :])
    addresses = {*variables, *symbols.expressions}
    dying = {index.declared.get(result) for result in (*inputs, *variables)}
    skipped = {*op.PREAMBLE, *op.CONTINUATIONS, op.Constant, op.Line} - {
        op.DecorateId,
        op.ExecutionModeId,
    }
    for at in index.declarations(*index.by_opcode.keys() - skipped):
        if at not in dying:
            named = set(symbols.inputs(at))
            if index.opcode(at) == op.DecorateId and words[at + 1] in variables:
                continue
            live |= named - addresses if index.is_remark(at) else named
    pending = list(live & inputs.keys())
    while pending:
        fresh = inputs[pending.pop()] - live
        live |= fresh
        pending += fresh & inputs.keys()

    for variable in sorted(live & variables):
        raise Error(
            f"{show(index.symbol(variable))} has to be deleted, but the module still refers to it",
            "rename it if it has a table's name, or else report this with the module",
        )
    dead = {r for r in (*variables, *inputs, *numbers) if r not in live and r in index.declared}
    for result in dead:
        for piece in index.pieces(index.declared[result]):
            editor.remove(piece)
    editor.forgotten |= dead


def _made_from(symbols: Symbols, roots: Iterable[int]) -> tuple[dict[int, set[int]], set[int]]:
    """The compound constants under `roots`, each with its operands, and the plain numbers."""
    index = symbols.index
    inputs: dict[int, set[int]] = {}
    numbers: set[int] = set()
    pending = list(roots)
    while pending:
        result = pending.pop()
        opcode = index.opcode(index.declared.get(result, len(index.words)))
        if opcode == op.Constant:
            numbers.add(result)
        elif opcode in _CONSTANTS and result not in inputs:
            inputs[result] = set(symbols.inputs(index.declared[result]))
            pending += inputs[result] - numbers
    return inputs, numbers


def mend_remarks(editor: Editor, gone: Set[int]) -> None:
    """Makes debug information and other non-semantic instructions stop naming deleted ids."""
    index, words = editor.index, editor.index.words
    gone = set(gone)
    for at in index.find(*op.EXTENDED) if gone else ():
        if not index.is_remark(at):
            continue
        positions = [
            at + offset for offset in index.id_offsets(at) or () if words[at + offset] in gone
        ]
        if not positions:
            continue
        if at < index.code_start and index.is_debug(at):
            nothing = editor.new_id()
            operands = (words[at + 1], nothing, words[at + 3], _DEBUG_INFO_NONE)
            editor.insert(at, instruction(op.ExtInst, *operands))
            for position in positions:
                editor.words[position] = nothing
        else:
            editor.remove(at)
            editor.forgotten.add(words[at + 2])
            gone.add(words[at + 2])
