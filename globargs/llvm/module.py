"""An LLVM module as the pipeline handles it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from globargs.llvm import emit, printf, reading, rewrite, scan, toolchain, variables
from globargs.llvm.builder import Dialect
from globargs.llvm.index import Index, has_typed_pointers
from globargs.llvm.lexer import NAME, Unsupported
from globargs.llvm.toolchain import Toolchain
from globargs.model import managed, reasons, synthetic
from globargs.model.facts import Facts, Plan
from globargs.model.module import Format, Module
from globargs.model.target import Target
from globargs.support import tools
from globargs.support.errors import Bug, Error

_DEBUG_VERSION = re.compile(r'(!"Debug Info Version", i32 )\d+')
_CONSTRUCTORS = re.compile(r"\n@llvm\.global_[cd]tors = [^[]*\[[1-9]")
_HIDDEN_IMPORT = re.compile(rf"(\n@{NAME} = external (?:dso_local )?|\ndeclare )hidden ")
_BITS_IN_AGGREGATE = re.compile(r" i1[],]| i1 }")
_REPORT = "check the input with `opt -passes=verify`; if it is sound, report this with the module"


@contextmanager
def refusing() -> Iterator[None]:
    try:
        yield
    except Unsupported as unsupported:
        raise Error(f"has {unsupported}, which globargs cannot rewrite", _REPORT) from None
    except tools.ToolFailure as failure:
        raise Bug.saying(f"LLVM rejects the lowered module: {failure}") from None


class LlvmModule:
    """Implements `model.module.Module`."""

    is_spirv = False

    def __init__(
        self, text: str, tools: Toolchain, producer: int | None, *, is_printed: bool = True
    ) -> None:
        self.text = text
        self.toolchain = tools
        self.producer = producer
        self._is_printed = is_printed
        self._as_read = text

    def edited(self, text: str, *, is_printed: bool = False) -> "LlvmModule":
        """`is_printed` says that the text is still laid out as LLVM would print it."""
        module = LlvmModule(text, self.toolchain, self.producer, is_printed=is_printed)
        module._as_read = self._as_read
        return module

    @cached_property
    def index(self) -> Index:
        if self._is_printed:
            return Index(self.text)
        return Index(self.toolchain.text_of(self.to_bytes()))

    @cached_property
    def dialect(self) -> Dialect:
        typed = self.toolchain.version < 17 and has_typed_pointers(
            self.text, self.toolchain.version < 16
        )
        return Dialect(typed, self.index.pointer_size)

    @cached_property
    def _variables(self) -> variables.Variables:
        return variables.scan(self.index)

    @cached_property
    def _printf_calls(self) -> printf.Calls:
        return printf.Calls(self.index, self._variables.globals, self.toolchain.version)

    @property
    def is_opencl_c(self) -> bool:
        return "!opencl.spir.version" in self.text or "!kernel_arg_" in self.text

    @property
    def may_have_odd_layouts(self) -> bool:
        """A cheap test for the types that the `layout` pass deals with."""
        head = self.text[: self.text.find("\ndefine ")]
        return "[0 x " in self.text or _BITS_IN_AGGREGATE.search(head) is not None

    def scan(self, *, trace_addresses: bool) -> Facts:
        with refusing():
            facts = scan.scan(self.index, self._variables, self._printf_calls, trace_addresses)
        return managed.pointed(facts)

    def printf_format(self, arguments: str) -> bytes:
        return self._printf_calls.format_of(arguments)

    def tables(self) -> list[str]:
        return list(self._variables.tables)

    def rewrite(self, plan: Plan) -> "LlvmModule":
        with refusing():
            return self.edited(rewrite.rewrite(self.index, plan, self.dialect, self._printf_calls))

    def with_kernels(self, kernels: Sequence[synthetic.Kernel]) -> "LlvmModule":
        with refusing():
            return self.edited(emit.kernels(self.index, self.dialect, kernels), is_printed=True)

    def after(self, repair: Any, target: Target) -> tuple["LlvmModule", list[str]]:
        warnings: list[str] = []
        with refusing():
            return repair.run(self, warnings), warnings

    def without_debug_info(self) -> "LlvmModule":
        if "!llvm.dbg.cu = " not in self.text:
            return self
        # LLVM itself drops debug info of a version that it does not know.
        text = _DEBUG_VERSION.sub(r"\g<1>0", self.text).encode("latin-1")
        with refusing():
            stripped = self.toolchain.text_of(self.toolchain.assemble(text))
        return self.edited(stripped, is_printed=True)

    def with_opaque_pointers(self) -> "LlvmModule":
        """For the passes, which know no other kind. A newer LLVM converts as it reads."""
        if not self.dialect.typed_pointers:
            return self
        newer = next(toolchain.at_least(reading.FIRST_OPAQUE_ONLY, ""), None)
        if newer is None:
            raise toolchain.missing(reading.FIRST_OPAQUE_ONLY)
        return LlvmModule(newer.text_of(self.to_bytes()), newer, None)

    def with_visible_imports(self) -> "LlvmModule":
        """LLVM's back end would take a hidden one for a definition that is all zeros."""
        return self.edited(_HIDDEN_IMPORT.sub(r"\1", self.text), is_printed=self._is_printed)

    def to_bytes(self) -> bytes:
        with refusing():
            try:
                return self.toolchain.assemble(self.text.encode("latin-1"))
            except tools.ToolFailure:
                reading.check_as_read(self._as_read, self.toolchain, self.producer)
                raise


def read(data: bytes, source: Format, version: int | None) -> LlvmModule:
    reader = reading.from_bitcode if source == "bc" else reading.from_text
    return LlvmModule(*reader(data, version))


def export(module: Module, target: Format, warnings: list[str]) -> bytes:
    """The module as `bc`, `ll` or `spv`."""
    assert isinstance(module, LlvmModule)
    data, version = module.to_bytes(), module.toolchain.version
    if target == "spv":
        if _CONSTRUCTORS.search(module.text):
            raise Error(
                "has constructors or destructors, which llvm-spirv would drop without a word",
                reasons.CONSTRUCTORS.remedy,
            )
        return toolchain.translate(data, version)
    if module.producer and module.producer < version:
        warnings.append(
            f"LLVM {module.producer} wrote the input, but LLVM {version} wrote the output, and "
            f"older tools may not read it; install llvm-{module.producer} to keep the version"
        )
    if target == "bc":
        return data
    with refusing():
        return module.toolchain.disassemble(data)
