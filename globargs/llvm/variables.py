"""Facts about variables: their layout, initial values and references."""

import re
from typing import NamedTuple

from globargs.llvm import constants, lexer
from globargs.llvm.index import Index, Variable, has_typed_pointers
from globargs.llvm.lexer import Cursor, Unsupported
from globargs.llvm.types import CONSTANT, GLOBAL
from globargs.model import image, reasons, tables
from globargs.model.facts import Global, Image
from globargs.support import names
from globargs.support.errors import Error

_ALIGN = re.compile(r'"[^"]*"|, align (\d{1,12})')
_LARGEST_TABLE = 1 << 24
_MERGEABLE = (("linkonce",), ("linkonce_odr",), ("weak",), ("weak_odr",))
LISTS = ("@llvm.used", "@llvm.compiler.used", "@llvm.global.annotations")


class Variables(NamedTuple):
    globals: dict[str, Global]
    tables: dict[str, bytes]
    function_pointers: set[str]
    """The symbols of functions whose address an initialiser or an alias holds."""


def scan(index: Index) -> Variables:
    found = Variables({}, {}, set())
    counted = {symbol for symbol, variable in index.variables.items() if _is_counted(variable)}
    pinned = set()
    for symbol, variable in index.variables.items():
        mentioned = index.targets(lexer.symbols(variable.rest))
        if symbol not in LISTS:
            found.function_pointers.update(mentioned & index.functions.keys())
        if symbol not in counted:
            pinned |= mentioned if variable.keyword != "alias" else set()
            continue
        described = _describe(index, variable, mentioned, counted)
        if tables.is_table(described.name):
            found.tables[described.name] = _table(described)
        else:
            found.globals[described.name] = described
    for name in map(lexer.name_of, pinned & counted):
        if name in found.globals:
            obstacle = reasons.not_understood("its address in a variable of another address space")
            found.globals[name] = found.globals[name]._replace(obstacle=obstacle)
    return found


def _is_counted(variable: Variable) -> bool:
    if variable.keyword in ("alias", "ifunc") or variable.symbol.startswith("@__spirv_BuiltIn"):
        return False
    if variable.symbol.startswith("@llvm."):
        return True
    # Annotation strings are operands of intrinsics, and never become variables.
    return variable.space in (GLOBAL, CONSTANT) and 'section "llvm.metadata"' not in variable.rest


def _describe(index: Index, variable: Variable, mentioned: set[str], counted: set[str]) -> Global:
    host_visible = "externally_initialized" in variable.qualifiers
    references = {lexer.name_of(symbol) for symbol in mentioned & counted}
    described = Global(
        lexer.name_of(variable.symbol),
        size=0,
        align=1,
        references=frozenset(name for name in references if not tables.is_table(name)),
        constant_space=variable.space == CONSTANT,
        read_only=variable.keyword == "constant" and not host_visible,
        declared_constant=variable.keyword == "constant",
        host_visible=host_visible,
        mergeable=variable.qualifiers[:1] in _MERGEABLE,
        imported=variable.is_declaration,
    )
    try:
        cursor = Cursor(variable.rest)
        value_type = index.types.parse(cursor)
        stated = next(filter(None, _ALIGN.findall(variable.rest, cursor.end)), None)
        # With no alignment stated, LLVM's optimiser counts on 16 bytes for a large variable.
        align = int(stated or max(value_type.align, 16 * (value_type.size > 16)))
        described = described._replace(size=value_type.size, align=align)
        if value_type.kind == "integer" and value_type.count == 1:
            # The optimiser shrinks flags to `i1`, which Mesa loads and stores as 32 bits.
            described = described._replace(size=4, align=max(align, 4))
        if functions := mentioned & index.functions.keys():
            obstacle = reasons.holds_function(lexer.name_of(min(functions)))
            return described._replace(obstacle=obstacle, holds_function=True)
        if value_type.members and value_type.has_bits and has_typed_pointers(index.text, False):
            raise Unsupported("an aggregate of one-bit values")
        if value_type.kind == "unsized":
            raise Unsupported("a type with no layout in memory")
        if any(word.startswith("thread_local") for word in variable.qualifiers):
            raise Unsupported("thread-local storage")
        if len(mentioned) != len(described.references):
            raise Unsupported("an initialiser that holds an address outside global memory")
        return described._replace(image=_image(index, variable))
    except Unsupported as unsupported:
        return described._replace(obstacle=reasons.not_understood(str(unsupported)))


def _image(index: Index, variable: Variable) -> Image:
    if variable.is_declaration:
        return Image()
    return index.evaluator.image(constants.parse(index.types, Cursor(variable.rest)))


def _table(variable: Global) -> bytes:
    if variable.obstacle or variable.references or variable.size > _LARGEST_TABLE:
        raise Error(
            f"{names.show(variable.name)} has a name that is kept for tables, and is not one",
            "rename it",
        )
    return image.read(variable.image, 0, variable.size)
