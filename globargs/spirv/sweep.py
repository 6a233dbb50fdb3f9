"""Deleting variables, with the constants that only they need and whatever describes them."""

from collections.abc import Set

from globargs.errors import Error
from globargs.names import show
from globargs.spirv import op
from globargs.spirv.editor import Editor, instruction
from globargs.spirv.symbols import Symbols

# Finding out whether a number is used means reading all the code, which a few do not repay.
_FEWEST_NUMBERS_SWEPT = 4096
_DEBUG_INFO_NONE = 0


def sweep(symbols: Symbols, editor: Editor, variables: Set[int], used: Set[int]) -> None:
    """`used` has the variables and address expressions, and their parts, that code still names."""
    index, words = symbols.index, symbols.index.words
    inputs = symbols.data
    everything = {**symbols.variables, **symbols.tables}
    numbers = _numbers(symbols, [everything[variable].initializer for variable in variables])
    live = {words[position] for _, position, _ in symbols.mentions}
    live = live - everything.keys() - symbols.expressions.keys() | used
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


def _numbers(symbols: Symbols, initializers: list[int]) -> set[int]:
    """The numbers in these initial values, if there are enough to be worth deleting."""
    found = set(initializers)
    pending = list(found & symbols.data.keys())
    while pending:
        fresh = symbols.data[pending.pop()] - found
        found |= fresh
        pending += fresh & symbols.data.keys()
    if len(found) < _FEWEST_NUMBERS_SWEPT:
        return set()
    words = symbols.index.words
    return found.intersection([words[at + 2] for at in symbols.index.declarations(op.Constant)])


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
