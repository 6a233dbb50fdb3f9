"""`malloc` and `free` themselves. ledger.py says what they keep track of."""

from globargs.model.heap import WORD_BITS, Layout
from globargs.spirv.binary import op
from globargs.spirv.ir.numbers import Number
from globargs.spirv.ir.program import Program
from globargs.spirv.ir.script import Script, Variable
from globargs.spirv.passes.heap.ledger import (
    KIND_SHIFT,
    LARGE,
    UNUSED,
    Ledger,
    has_room,
    kind_of,
    size_of,
)

_NOWHERE = (1 << 32) - 1


def malloc(program: Program, layout: Layout) -> int:
    """Gives the id of a new function with the parameters of `heap.MALLOC`."""
    script = Script(program, 64, 64, 64, 64, 64)
    ledger_address, pages, wanted, align = script.parameters
    ledger, base = Ledger(script, layout, ledger_address), _rounded_up(pages, layout.page_size)
    total, offset = layout.pages * layout.page_size, script.variable(_NOWHERE)
    with script.when(~(wanted > total) & ~(align > total)):
        # A block whose size is a multiple of a power of two lies at a multiple of that.
        size = _rounded_up(wanted.at_least(1), align).resized(32)
        is_large = size > layout.page_size // 2
        with script.when(~is_large):
            _take_slot(script, layout, ledger, kind_of(size), offset)
        with script.when(is_large):
            count = _rounded_up(size, layout.page_size) // layout.page_size
            step = (align // layout.page_size).at_least(1).resized(32)
            _take_pages(
                script, layout, ledger, count, step, (base // layout.page_size).resized(32), offset
            )
    address = offset.equals(_NOWHERE).choose(script.number(0, 64), base + offset.resized(64))
    return script.finish(address)


def free(program: Program, layout: Layout) -> int:
    """The same for `heap.FREE`. It ignores an address that is not a live block of this heap."""
    script = Script(program, 0, 64, 64, 64)
    ledger_address, pages, address = script.parameters
    ledger = Ledger(script, layout, ledger_address)
    offset = address - _rounded_up(pages, layout.page_size)
    with script.when(offset < layout.pages * layout.page_size):
        page, within = offset.resized(32) // layout.page_size, offset.resized(32) % layout.page_size
        kind, count = ledger.state(page) >> KIND_SHIFT, script.variable(0)
        with script.when(kind.equals(LARGE) & within.equals(0)):
            count.set(ledger.update(op.AtomicExchange, page + layout.lengths, 0))
        with script.when((kind > UNUSED) & (kind < LARGE)):
            slot = within // size_of(kind)
            with script.when((slot * size_of(kind)).equals(within)):
                position, bit = _slot_bit(script, layout, page, slot)
                count.set((ledger.update(op.AtomicAnd, position, ~bit) & bit).at_most(1))
        with script.each(page, page + count) as each:
            ledger.leave(each)
    return script.finish()


def _rounded_up(number: Number, power_of_two: Number | int) -> Number:
    below = power_of_two - 1
    return number + below & ~below


def _slot_bit(script: Script, layout: Layout, page: Number, slot: Number) -> tuple[Number, Number]:
    position = page * layout.slot_words + slot // WORD_BITS + layout.slots
    return position, script.number(1) << slot % WORD_BITS


def _take_slot(
    script: Script, layout: Layout, ledger: Ledger, kind: Number, offset: Variable
) -> None:
    """A thread counts itself into a page, and is then sure to find a vacant slot in it.

    Counting is an addition, so a whole page's worth of threads can succeed at once.
    """
    capacity = ledger.capacity(kind)
    page, slot = script.variable(0), script.variable(_NOWHERE)
    with script.loop():
        _find_page(script, layout, ledger, kind, page)
        script.stop_if(page >= layout.pages)
        position, was_unused = page + layout.states, ledger.state(page).equals(0)
        with script.when(was_unused):
            ledger.swap(position, 0, kind << KIND_SHIFT)
        with script.when(has_room(ledger.state(page), kind, capacity)):
            slot.set(ledger.update(op.AtomicIAdd, position, 1) - (kind << KIND_SHIFT))
            with script.when(slot >= capacity):
                ledger.leave(page)
        with script.when(was_unused | (slot >= capacity - 1)):
            ledger.publish(page, kind)
        script.stop_if(slot < capacity)
    with script.when(slot < capacity):
        with script.loop():
            position, bit = _slot_bit(script, layout, page, slot)
            vacant = ~ledger.update(op.AtomicOr, position, bit)
            script.stop_if((vacant & bit) > 0)
            # With no bit vacant this is the start of the next word.
            following = slot - slot % WORD_BITS + vacant.trailing_zeros()
            slot.set((following < capacity).choose(following, 0))
        offset.set(page * layout.page_size + slot * size_of(kind))


def _find_page(
    script: Script, layout: Layout, ledger: Ledger, kind: Number, page: Variable
) -> None:
    page.set(ledger.lowest(kind))
    with script.when(page >= layout.pages):
        page.set(ledger.lowest(script.number(UNUSED)))
    # The trees may lag, so only the states can say that the heap is full.
    with script.when(page >= layout.pages):
        page.set(0)
        with script.loop():
            state = ledger.state(page)
            has_any = state.equals(0) | has_room(state, kind, ledger.capacity(kind))
            script.stop_if(has_any | (page >= layout.pages))
            page.set(page + 1)


def _take_pages(
    script: Script,
    layout: Layout,
    ledger: Ledger,
    count: Number,
    step: Number,
    base_page: Number,
    offset: Variable,
) -> None:
    """The first run of unused pages that starts at a multiple of `step`.

    It is taken from its end, so of two threads that want the same run, one gets all of it.
    """
    start = script.variable(ledger.lowest(script.number(UNUSED)).at_most(layout.pages))
    sweeps = script.variable(0)
    with script.loop():
        first = _rounded_up(base_page + start, step) - base_page
        end = first + count
        # The second sweep finds what other threads gave back during the first.
        is_past = end > layout.pages
        sweeps.set(is_past.choose(sweeps + 1, sweeps))
        script.stop_if(sweeps.equals(2))
        start.set((~is_past).choose(end, 0))
        with script.when(~is_past):
            with script.loop():
                script.stop_if(start.equals(first))
                script.stop_if(ledger.state(start - 1) > 0)
                start.set(start - 1)
            with script.when(start.equals(first)):
                start.set(end)
                with script.loop():
                    script.stop_if(start.equals(first))
                    script.stop_if(
                        ledger.swap(start - 1 + layout.states, 0, LARGE << KIND_SHIFT | 1) > 0
                    )
                    start.set(start - 1)
                with script.when(start.equals(first)):
                    offset.set(first * layout.page_size)
                with script.each(start, start.equals(first).choose(start, end)) as page:
                    ledger.leave(page)
        script.stop_if(offset < _NOWHERE)
    with script.when(offset < _NOWHERE):
        ledger.update(op.AtomicExchange, start + layout.lengths, count)
        with script.each(start, start + count) as page:
            ledger.publish(page, script.number(UNUSED))
