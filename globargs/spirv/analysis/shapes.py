"""The control flow of every function, read without decoding any.

Few functions have a shape of their own, so a question about shapes is asked far less often.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from globargs.spirv.binary import op
from globargs.spirv.binary.index import malformed
from globargs.spirv.binary.outline import Body, Outline

Shape = tuple[tuple[int, ...], ...]
"""For each block, those that it branches to. A block is known by its place in the function."""


@lru_cache(maxsize=1)  # Several passes in a row ask.
def shapes(outline: Outline) -> dict[Shape, list[Body]]:
    """The functions that have each shape."""
    index, found = outline.index, defaultdict(list)
    words, labels = index.words, index.code(op.Label)
    targets: list[Sequence[int]] = []
    for at in index.code(op.Label, op.Branch, op.BranchConditional, op.Switch):
        opcode = words[at] & 0xFFFF  # This visits every block of every module, so takes no views.
        if opcode == op.Label:
            targets.append(())
        elif opcode == op.Switch:
            targets[-1] = [words[at + offset] for offset in index.id_offsets(at) or ()][1:]
        else:
            targets[-1] = words[at + 1 : at + 2] if opcode == op.Branch else words[at + 2 : at + 4]
    by_label = dict(zip(labels, targets, strict=True))
    for body in outline.bodies.values():
        own = outline.within(body, labels)
        place = {words[at + 1]: n for n, at in enumerate(own)}.__getitem__
        try:
            found[tuple([tuple(map(place, by_label[at])) for at in own])].append(body)
        except KeyError:
            raise malformed("a branch leads out of the function", body.at) from None
    return found
