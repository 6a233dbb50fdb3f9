"""The heap behind device `malloc` and `new`: its names, and the layout of its two globals.

Memory is cut into *pages*. A page holds blocks of one *kind*, which is a size, or else is a part of
one large block. A *ledger* that is all zeros describes an empty heap, so a reset needs no code.
"""

import re
from typing import NamedTuple

PAGES = "__globargs_heap"
"""The global that blocks come from. It needs no initial value."""
LEDGER = "__globargs_heap_ledger"
MALLOC = "__globargs_malloc_"
"""With the heap's size after it: (ledger, pages, size, alignment), all as 64-bit integers."""
FREE = "__globargs_free_"
"""The same, with (ledger, pages, address)."""

_SPARED = "(?:__globargs_spared_)?"  # See wrap/include/globargs_heap.h.
ALLOCATES = re.compile(
    rf"{_SPARED}(?:malloc|_Z6malloc[jm]|_Zn[wa][jm](St11align_val_t)?(?:R\w*St9nothrow_t)?)"
)
"""Each takes the size first. If the group matches, the alignment comes next."""
RELEASES = re.compile(
    rf"{_SPARED}(?:free|_Z4freeP(?:U3AS4)?v"
    r"|_Zd[la]P(?:U3AS4)?v[jm]?(?:St11align_val_t)?(?:R\w*St9nothrow_t)?)"
)
"""Each takes the address first."""
HINT = "malloc|free|_Zn[wa]|_Zd[la]"
"""Every name above has this in it."""

ALIGNMENT = 16
WORD_BITS = 32
_SMALLEST_PAGE, _LARGEST_PAGE = 256, 8192
_FEWEST_PAGES = 64


class Layout(NamedTuple):
    """The ledger is an array of 32-bit words. `states` to `words` are positions in it."""

    page_size: int
    pages: int
    first_leaf: int
    """The node that stands for page 0, in a tree whose node n has the children 32n+1 to 32n+32."""
    depth: int
    tree_words: int
    slot_words: int
    states: int
    lengths: int
    trees: int
    slots: int
    words: int

    @property
    def sizes(self) -> dict[str, int]:
        """Of the two globals. The spare page lets the first one start at a multiple of its size."""
        return {LEDGER: 4 * self.words, PAGES: (self.pages + 1) * self.page_size}


def layout(size: int) -> Layout:
    fitting = 1 << (size // _FEWEST_PAGES).bit_length() - 1
    page_size = min(max(fitting, _SMALLEST_PAGE), _LARGEST_PAGE)
    pages = -(-size // page_size)
    first_leaf, depth = 1, 1
    while WORD_BITS**depth < pages:
        first_leaf, depth = first_leaf + WORD_BITS**depth, depth + 1
    tree_words = (first_leaf + pages - 2) // WORD_BITS + 1
    slot_words = -(-page_size // ALIGNMENT // WORD_BITS)
    # One for unused pages, four up to 64 bytes, and four for each doubling up to half a page.
    kinds = 1 + 4 * ((page_size // 2 // 64).bit_length())
    states, lengths, trees = 0, pages, 2 * pages
    slots = trees + kinds * tree_words
    words = slots + pages * slot_words
    return Layout(
        page_size, pages, first_leaf, depth, tree_words, slot_words,
        states, lengths, trees, slots, words + words % 2,
    )  # fmt: skip
