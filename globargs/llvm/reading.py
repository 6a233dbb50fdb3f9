"""From bitcode or anyone's text to text as LLVM prints it."""

import re
from collections.abc import Iterator
from itertools import accumulate

from globargs.llvm import bitcode, toolchain
from globargs.llvm.index import check_target
from globargs.llvm.lexer import MAX_DEPTH
from globargs.llvm.toolchain import Toolchain
from globargs.support import names, tools
from globargs.support.errors import Error

_UNNAMED = re.compile(r'"[^"]*"|@(\d+)\b')
FIRST_OPAQUE_ONLY = 17
_STEPS = bytes.maketrans(b"([{<)]}>", b"\1\1\1\1\xff\xff\xff\xff")
_NOT_BRACKETS = bytes(set(range(256)) - set(b"([{<)]}>"))


def from_bitcode(data: bytes, wanted: int | None) -> tuple[str, Toolchain, int | None]:
    """Also returns the tools that read it, and the version that wrote it if that is known."""
    version, triple = bitcode.read_header(data)
    check_target(triple)
    chosen: Toolchain | None
    if wanted:
        chosen = _requested(wanted, triple)
    elif version:
        chosen = next(toolchain.at_least(version, triple), None)
    else:
        chosen = max(toolchain.at_least(0, triple), default=None)
    if chosen is None:
        raise toolchain.missing(version or toolchain.OLDEST)
    try:
        return _printed(chosen, data), chosen, version
    except tools.ToolFailure as failure:
        if version and version > chosen.version:
            raise toolchain.missing(version) from None
        raise Error(f"is corrupt LLVM bitcode ({failure})", "compile or copy it again") from None


def from_text(text: bytes, wanted: int | None) -> tuple[str, Toolchain, int | None]:
    stated = re.search(rb'^\s*target\s+triple\s*=\s*"([^"\n]*)"', text, re.MULTILINE)
    triple = stated[1].decode("latin-1") if stated else ""
    check_target(triple)
    code = re.sub(rb'"[^"\n]*"|;.*', b"", text)
    _check_depth(code)
    ident = re.search(rb'!"[^"\n]*clang version (\d{1,3})\.', text)
    version = int(ident[1]) if ident else None
    failures = []
    for chosen in [_requested(wanted, triple)] if wanted else _candidates(code, version, triple):
        try:
            return _printed(chosen, chosen.assemble(text)), chosen, version
        except tools.ToolFailure as failure:
            failures.append(failure)
    if not failures:
        raise toolchain.missing(version or toolchain.OLDEST)
    raise Error(f"is not valid LLVM IR ({failures[0]})", "correct it, or compile it again")


def check_as_read(text: str, chosen: Toolchain, producer: int | None) -> None:
    """Reading bitcode does not verify it, and a newer LLVM has rules that its producer lacked."""
    try:
        chosen.assemble(text.encode("latin-1"))
    except tools.ToolFailure as failure:
        is_older = producer is not None and producer < chosen.version
        raise Error(
            f"is not valid for LLVM {chosen.version} ({failure})",
            f"install the llvm-{producer} package" if is_older else "compile it again",
        ) from None


def _check_depth(code: bytes) -> None:
    """Each LLVM would take a minute to overflow its stack."""
    steps = code.translate(_STEPS, _NOT_BRACKETS)
    if max(accumulate(memoryview(steps).cast("b")), default=0) > MAX_DEPTH:
        raise Error(
            f"has a type or constant nested over {MAX_DEPTH:,} deep, the most that globargs reads",
            "flatten it",
        )


def _requested(version: int, triple: str) -> Toolchain:
    chosen = toolchain.exactly(version, triple) or toolchain.embedded()
    if chosen is None or chosen.version != version:
        raise toolchain.missing(version)
    return chosen


def _candidates(code: bytes, version: int | None, triple: str) -> Iterator[Toolchain]:
    """Text does not say who printed it, so the oldest LLVM that is likely to read it goes first."""
    oldest = version or (toolchain.OLDEST if b"*" in code else FIRST_OPAQUE_ONLY)
    yield from toolchain.at_least(oldest, triple)
    older = (other for other in toolchain.at_least(0, triple) if other.version < oldest)
    yield from sorted(older, reverse=True)


def _printed(chosen: Toolchain, data: bytes) -> str:
    text = chosen.text_of(data)
    if not re.search(r"@\d", text):
        return text
    # Deleting a numbered global would leave a gap, which older versions reject.
    numbers = sorted({int(number) for number in _UNNAMED.findall(text) if number})
    taken = set(re.findall(r"__unnamed_[\d.]+", text))
    symbols = {str(n): "@" + names.unused(f"__unnamed_{n}", taken.__contains__) for n in numbers}
    return _UNNAMED.sub(lambda match: symbols[match[1]] if match[1] else match[0], text)
