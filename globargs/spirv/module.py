"""A SPIR-V module as the pipeline handles it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from globargs.model import managed
from globargs.model.facts import Facts, Plan
from globargs.model.reasons import explain
from globargs.model.target import Target
from globargs.spirv.analysis.scan import Scanner
from globargs.spirv.analysis.symbols import Symbols
from globargs.spirv.analysis.types import Unsupported
from globargs.spirv.binary import op
from globargs.spirv.binary.index import Index
from globargs.support.errors import Error

if TYPE_CHECKING:
    from globargs.model.synthetic import Kernel
    from globargs.spirv.passes import Repair

_OPENCL_C = 3


class SpirvModule:
    """A `model.module.Module`. Nothing is read until it is needed."""

    is_spirv = True

    def __init__(self, data: bytes) -> None:
        self._data = data

    @cached_property
    def index(self) -> Index:
        return Index(self._data)

    @cached_property
    def symbols(self) -> Symbols:
        return Symbols(self.index)

    @cached_property
    def _scanner(self) -> Scanner:
        return Scanner(self.symbols)

    @property
    def is_opencl_c(self) -> bool:
        return any(each.source_language == _OPENCL_C for each in self.index.each(op.Source))

    def scan(self, *, trace_addresses: bool) -> Facts:
        with refusing_bad_input():
            return managed.pointed(self._scanner.facts(trace_addresses))

    def tables(self) -> list[str]:
        return list(self.symbols.table_names.values())

    def rewrite(self, plan: Plan) -> "SpirvModule":
        from globargs.spirv.globals.rewrite import rewrite

        with refusing_bad_input():
            return SpirvModule(rewrite(self._scanner, plan))

    def with_kernels(self, kernels: "Sequence[Kernel]") -> "SpirvModule":
        from globargs.spirv.globals.kernels import add_kernels

        with refusing_bad_input():
            return SpirvModule(add_kernels(self.symbols, kernels))

    def without_debug_info(self) -> "SpirvModule":
        from globargs.spirv.passes import debug

        has_any = self.index.debug_sets or self.index.has(op.Line, op.NoLine)
        return self.after(debug, Target("any"))[0] if has_any else self

    def after(self, repair: "Repair", target: Target) -> tuple["SpirvModule", list[str]]:
        """What a pass makes of it, which is this very object if nothing, and its warnings."""
        from globargs.spirv.ir.program import Program

        with refusing_bad_input():
            program = Program(self.symbols)
            changed = repair.run(program, target)
            return SpirvModule(program.finish()) if changed else self, program.warnings

    def to_bytes(self) -> bytes:
        return self._data


@contextmanager
def refusing_bad_input() -> Iterator[None]:
    try:
        yield
    except Unsupported as problem:
        raise Error(
            f"cannot be rewritten: {explain(problem.reason)}", problem.reason.remedy
        ) from None
