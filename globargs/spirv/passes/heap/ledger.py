"""The heap's records, and the steps that `malloc` and `free` share.

A page's *state* is the truth about it: its kind in the top byte, and below that how many threads
hold a block in it, or are trying to. An unused page's state is 0.

For each kind, a tree of bits leads to the pages with room. It is only a hint, which any thread
brings up to date when it finds it wrong. So no thread ever waits for another.
"""

from globargs.model import heap
from globargs.model.heap import WORD_BITS, Layout
from globargs.spirv.binary import op
from globargs.spirv.binary.enums import Scope, Space
from globargs.spirv.ir.numbers import Number, Truth
from globargs.spirv.ir.script import Operand, Script

UNUSED, LARGE = 0, 255
"""The kinds that are no size."""
KIND_SHIFT = 24
_COUNT = (1 << KIND_SHIFT) - 1
_RELAXED, _ACQUIRE_RELEASE_GLOBAL = 0, 0x208


def kind_of(size: Number) -> Number:
    """Sizes go up by 16 bytes, and from 128 by a quarter of a power of two."""
    units = (size - 1) // heap.ALIGNMENT
    shift = ((units | 4).leading_zeros() ^ WORD_BITS - 1) - 2
    return (units >> shift) + shift * 4 + 1


def size_of(kind: Number) -> Number:
    shift = ((kind - 1) // 4).at_least(1) - 1
    return (kind - shift * 4 << shift) * heap.ALIGNMENT


def has_room(state: Number, kind: Number, capacity: Operand) -> Truth:
    return state - (kind << KIND_SHIFT) < capacity


class Ledger:
    """Emits into one function, which was given the ledger's address."""

    def __init__(self, script: Script, layout: Layout, address: Number) -> None:
        self._script = script
        self._layout = layout
        self._address = address

    def read(self, position: Number) -> Number:
        return self._atomic(op.AtomicLoad, position, _RELAXED)

    def update(self, opcode: int, position: Number, operand: Operand) -> Number:
        """Gives the old word."""
        return self._atomic(opcode, position, _ACQUIRE_RELEASE_GLOBAL, operand)

    def swap(self, position: Number, expected: Operand, new: Operand) -> Number:
        order = (_ACQUIRE_RELEASE_GLOBAL, _RELAXED)
        return self._atomic(op.AtomicCompareExchange, position, *order, new, expected)

    def _atomic(self, opcode: int, position: Number, *operands: Operand) -> Number:
        script, code = self._script, self._script.code
        word = code.editor.integer_type(32)
        # llvmpipe also loads on a path that no thread takes, where the position may be anything.
        inside = position.at_most(self._layout.words - 1)
        address = self._address + (inside * 4).resized(64)
        place = code.value(
            op.ConvertUToPtr, code.editor.pointer_type(Space.GLOBAL, word), address.id
        )
        given = [
            (script.number(o) if isinstance(o, int) else o).id for o in (Scope.DEVICE, *operands)
        ]
        return script.unsigned(code.value(opcode, word, place, *given))

    def state(self, page: Number) -> Number:
        return self.read(page + self._layout.states)

    def capacity(self, kind: Number) -> Number:
        """How many blocks a page holds. With 1 for unused pages, `has_room` fits those too."""
        return (kind > UNUSED).choose(kind.like(self._layout.page_size) // size_of(kind), 1)

    def _node(self, kind: Number, node: Number) -> Number:
        return kind * self._layout.tree_words + node + self._layout.trees

    def _children_with_room(self, kind: Number, node: Number) -> Number:
        """The tree of unused pages is kept inverted, since the ledger starts as zeros."""
        return self.read(self._node(kind, node)) ^ kind.equals(UNUSED).choose(kind.like(-1), 0)

    def lowest(self, kind: Number) -> Number:
        """The first page with room, by the tree. A number past the last page if it shows none."""
        script, layout = self._script, self._layout
        node, page = script.number(0), script.variable(layout.pages)
        children = self._children_with_room(kind, node)
        with script.when(children > 0):
            for level in range(layout.depth):
                if level:
                    children = self._children_with_room(kind, node)
                # A wrongly marked node leads to its first page, and is corrected from there.
                node = node * WORD_BITS + children.trailing_zeros() % WORD_BITS + 1
            page.set(node - layout.first_leaf)
        return page

    def publish(self, page: Number, own_kind: Number) -> None:
        """Makes two trees agree with a page's state: that of a kind, and that of unused pages.

        Whoever changes a state or a bit compares them afterwards, so the last word is right.
        """
        script, layout = self._script, self._layout
        leaf = page + layout.first_leaf
        kind = script.variable((own_kind < LARGE).choose(own_kind, UNUSED))
        with script.loop():
            node, capacity = script.variable(leaf), self.capacity(kind)
            with script.loop():
                parent, bit = (node - 1) // WORD_BITS, script.number(1) << (node - 1) % WORD_BITS
                is_due = node.equals(leaf) & has_room(self.state(page), kind, capacity)
                is_due |= (node < leaf) & (self._children_with_room(kind, node) > 0)
                is_wrong = is_due ^ ((self._children_with_room(kind, parent) & bit) > 0)
                with script.when(is_wrong):
                    is_set = is_due ^ kind.equals(UNUSED)
                    with script.when(is_set):
                        self.update(op.AtomicOr, self._node(kind, parent), bit)
                    with script.when(~is_set):
                        self.update(op.AtomicAnd, self._node(kind, parent), ~bit)
                node.set(is_wrong.choose(node, parent))
                script.stop_if(node.equals(0))
            script.stop_if(kind.equals(UNUSED))
            kind.set(UNUSED)

    def leave(self, page: Number) -> None:
        """Takes one off a page's count. The last to leave makes it unused."""
        script, position = self._script, page + self._layout.states
        before = self.update(op.AtomicISub, position, 1)
        kind, count = before >> KIND_SHIFT, before & _COUNT
        with script.when(count.equals(1)):
            self.swap(position, before - 1, 0)
        is_sized = ~kind.equals(LARGE)
        with script.when(count.equals(1) | is_sized & (count >= self.capacity(kind))):
            self.publish(page, kind)
