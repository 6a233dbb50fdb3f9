"""Cutting one kernel out of a built module, and making it require a work-group size.

A program may ask for each of its kernels in turn, and the driver checks all that it is given. So
the module is read once, and the other kernels are left out.
"""

from collections.abc import Sequence

from globargs.spirv import surgery
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.editor import Editor
from globargs.spirv.binary.index import Index
from globargs.spirv.binary.outline import Outline
from globargs.spirv.ir.program import Program


class Variants:
    def __init__(self, module: bytes) -> None:
        self._module = module
        self._index = index = Index(module)
        self._outline = Outline(index)
        self._kernels = {each.name: each.function for each in index.each(op.EntryPoint)}
        results = Program(self._outline).results
        bodies = self._outline.bodies.values()
        owners = {result: body.id for body in bodies for result in results(body.at, body.end)}
        remarks = {each.at: each.target for each in index.each(op.Name, *groups.DECORATIONS)}
        remarks |= {each.at: each.function for each in index.each(op.EntryPoint, *groups.MODES)}
        self._remarks = sorted((at, owners[of]) for at, of in remarks.items() if of in owners)
        """Each instruction that is about a part of a function, and that function."""

    def make(self, name: str, size: Sequence[int]) -> bytes:
        # These two name the parts of several functions at once.
        is_tangled = self._index.debug_sets or self._index.find(op.GroupDecorate)
        return surgery.with_only(self._module if is_tangled else self._alone(name), [name], size)

    def _alone(self, name: str) -> bytes:
        editor, staying = Editor(self._index), self._outline.reached([self._kernels[name]])
        editor.remove_many(at for at, function in self._remarks if function not in staying)
        for body in self._outline.bodies.values():
            if body.id not in staying:
                editor.replace_range(body.at, body.end, [])
        return editor.finish()
