"""Deleting variables, with the constants that only they need and whatever describes them."""

from collections.abc import Set

from globargs.spirv.analysis.symbols import Symbols
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.editor import Editor, instruction
from globargs.spirv.binary.named import Operands
from globargs.spirv.binary.search import reachable
from globargs.support.errors import Error
from globargs.support.names import show

# Finding out whether a number is used means reading all the code, which a few do not repay.
_FEWEST_NUMBERS_SWEPT = 4096
_DEBUG_INFO_NONE = 0
_NEED_NO_CONSTANT = {*groups.PREAMBLE, *groups.CONTINUATIONS, op.Constant, op.Line} - {
    op.DecorateId,
    op.ExecutionModeId,
}


def sweep(symbols: Symbols, editor: Editor, variables: Set[int], used: Set[int]) -> None:
    """`used` has the variables and address expressions, and their parts, that code still names."""
    index, words, data = symbols.index, symbols.index.words, symbols.data
    addresses = {*symbols.variables, *symbols.tables, *symbols.expressions}
    live = {words[position] for _, position, _ in symbols.mentions} - addresses | used
    doubtful = {index.declared.get(result) for result in (*data, *variables)}
    for at in index.declarations(*index.by_opcode.keys() - _NEED_NO_CONSTANT):
        describes_deleted = index.opcode(at) == op.DecorateId and index.view(at).target in variables
        if at not in doubtful and not describes_deleted:
            named = set(symbols.inputs(at))
            live |= named - addresses if index.is_remark(at) else named
    live |= reachable(live & data.keys(), lambda result: data.get(result, ()))

    for variable in sorted(live & variables):
        raise Error(
            f"{show(index.symbol(variable))} has to be deleted, but the module still refers to it",
            "rename it if it has a table's name, or else report this with the module",
        )
    dead = {*variables, *data} - live
    for result in dead:
        for piece in index.pieces(index.declared[result]):
            editor.remove(piece)
    editor.forgotten |= dead
    _sweep_numbers(symbols, editor, dead, live)


def _sweep_numbers(symbols: Symbols, editor: Editor, dead: Set[int], live: Set[int]) -> None:
    index, words = symbols.index, symbols.index.words
    constants = index.declarations(op.Constant)
    if len(constants) < _FEWEST_NUMBERS_SWEPT:
        return
    unused: set[int] = set()
    for result in dead:
        unused.update(symbols.inputs(index.declared[result]))
    for result in symbols.data.keys() - dead:
        unused.difference_update(symbols.inputs(index.declared[result]))
    unused.difference_update(live, memoryview(words)[index.code_start :])
    # There may be millions, so their ids are read directly.
    editor.remove_many(at for at in constants if words[at + 2] in unused)
    described = set(index.column(Operands.target, index.find(op.Name, *groups.DECORATIONS)))
    described.update(*(each.targets for each in index.each(op.GroupDecorate)))
    editor.forgotten |= {
        r for r in described & unused if index.opcode(index.definition(r)) == op.Constant
    }


def mend_remarks(editor: Editor, gone: Set[int]) -> None:
    """Makes debug information and other non-semantic instructions stop naming deleted ids."""
    index, words = editor.index, editor.index.words
    gone = set(gone)
    for at in index.find(*groups.EXTENDED) if gone else ():
        if not index.is_remark(at):
            continue
        positions = [
            at + offset for offset in index.id_offsets(at) or () if words[at + offset] in gone
        ]
        if not positions:
            continue
        if at < index.code_start and index.is_debug(at):
            nothing, remark = editor.new_id(), index.view(at)
            operands = (remark.type, nothing, remark.extended_set, _DEBUG_INFO_NONE)
            editor.insert(at, instruction(op.ExtInst, *operands))
            for position in positions:
                editor.words[position] = nothing
        else:
            editor.delete(at)
            gone.add(index.view(at).id)
