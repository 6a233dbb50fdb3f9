"""What the dialect needs from each format."""

from collections.abc import Mapping, Sequence, Set
from typing import Protocol

from globargs.model.facts import Write
from globargs.model.module import Module


class Syntax(Protocol):
    """In each method, `holders` maps a holder to the variable whose address it holds."""

    def writes(
        self, kernel: str, pointees: Sequence[str], holders: Mapping[str, str]
    ) -> list[Write]:
        """What a straight-line kernel does, if its parameters point at `pointees`."""

    def poisoned(self) -> set[str]:
        """The variables that are undefined where an address could be."""

    def restored(self, holders: Mapping[str, str], functions: Set[str]) -> Module:
        """The module without `functions`, where code takes each variable's address instead of
        loading its holder. The variables it defines for that have no meaningful type or value."""


def of(module: Module) -> Syntax:
    from globargs.spirv.module import SpirvModule

    if isinstance(module, SpirvModule):
        from globargs.spirv import chipstar as spirv

        return spirv.Syntax(module)
    from globargs.llvm import chipstar as llvm
    from globargs.llvm.module import LlvmModule

    assert isinstance(module, LlvmModule)
    return llvm.Syntax(module)
