"""Reading and rewriting SPIR-V, with the standard library alone. See docs/spirv.md."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from globargs.model.facts import Facts, Plan
from globargs.model.reasons import explain
from globargs.spirv.analysis.scan import Scanner
from globargs.spirv.analysis.symbols import Symbols
from globargs.spirv.analysis.types import Unsupported
from globargs.spirv.binary.index import Index, malformed
from globargs.support.errors import Error

if TYPE_CHECKING:
    from globargs.model.synthetic import Kernel


class SpirvModule:
    """A `formats.Module`. Nothing is read until it is needed."""

    def __init__(self, data: bytes) -> None:
        self._data = data

    @cached_property
    def _index(self) -> Index:
        return Index(self._data)

    @cached_property
    def _scanner(self) -> Scanner:
        return Scanner(Symbols(self._index))

    def scan(self, *, trace_addresses: bool) -> Facts:
        with refusing_bad_input():
            return self._scanner.facts(trace_addresses)

    def rewrite(self, plan: Plan) -> "SpirvModule":
        from globargs.spirv.globals.rewrite import rewrite

        with refusing_bad_input():
            return SpirvModule(rewrite(self._scanner, plan))

    def with_kernels(self, kernels: "Sequence[Kernel]") -> "SpirvModule":
        from globargs.spirv.globals.kernels import add_kernels

        with refusing_bad_input():
            return SpirvModule(add_kernels(self._scanner.symbols, kernels))

    def without_debug_info(self) -> "SpirvModule":
        from globargs.spirv.passes import debug

        with refusing_bad_input():
            return (
                SpirvModule(debug.strip(self._index)) if debug.has_debug_info(self._index) else self
            )

    def to_bytes(self) -> bytes:
        return self._data


@contextmanager
def refusing_bad_input() -> Iterator[None]:
    """Operands are not validated one by one: an id of the wrong kind shows as a failed lookup."""
    try:
        yield
    except Unsupported as problem:
        raise Error(
            f"cannot be rewritten: {explain(problem.reason)}", problem.reason.remedy
        ) from None
    except (ArithmeticError, LookupError, ValueError) as error:
        raise malformed("an instruction has operands of the wrong kind") from error
    except RecursionError:
        raise Error(
            "has array lengths that depend on each other too deeply", "rebuild it"
        ) from None
