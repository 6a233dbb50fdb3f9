"""Metadata that describes a function's parameters, or that names a deleted global."""

import re
from collections.abc import Container
from functools import cached_property

from globargs.llvm import lexer, operands
from globargs.llvm.index import Index
from globargs.model import tables
from globargs.model.facts import Signature

_ATTACHMENT = re.compile(r" !(kernel_arg_\w+|spirv\.ParameterDecorations) !(\d+)")
_LIST = re.compile(r'\n!(\d+) = !\{((?:i\d|!").*|(?:!\d+(?:, )?)*)\}')
_LAST_NODE = re.compile(r"\n!(\d+) = ")
_POINTER_ENTRY = {
    "kernel_arg_addr_space": "i32 1",
    "kernel_arg_access_qual": '!"none"',
    "kernel_arg_type": '!"char*"',
    "kernel_arg_base_type": '!"char*"',
    "kernel_arg_type_qual": '!""',
    "kernel_arg_buffer_location": "i32 -1",
    "kernel_arg_runtime_aligned": "i1 false",
    "kernel_arg_exclusive_ptr": "i1 false",
}


class ArgumentLists:
    """Nodes are shared between functions, so a longer list is a new node."""

    def __init__(self, index: Index) -> None:
        self._index = index
        last = _LAST_NODE.match(index.text, max(index.text.rfind("\n!"), 0))
        self._first = int(last[1]) + 1 if last else 0
        self._nodes: dict[str, int] = {}

    @cached_property
    def _lists(self) -> dict[str, str]:
        return dict(_LIST.findall(self._index.text, self._index.tail_start))

    @property
    def definitions(self) -> list[str]:
        return [f"!{number} = !{{{items}}}" for items, number in self._nodes.items()]

    def grow(self, suffix: str, signature: Signature) -> str:
        """`suffix` is what follows a function's parameters."""

        def replace(match: re.Match[str]) -> str:
            kind = match[1]
            entries = [self._entry(kind, name) for name in signature.added]
            if match[2] not in self._lists or not all(entries):
                return ""  # A list of the wrong length is worse than none.
            items, _ = lexer.split_list(self._lists[match[2]], 0)
            kept = items[: len(items) - len(signature.dropped)]
            return f" !{kind} {self._node(', '.join([*kept, *entries]))}"

        return _ATTACHMENT.sub(replace, suffix) if "!" in suffix else suffix

    def _entry(self, kind: str, name: str) -> str:
        if kind == "kernel_arg_name":
            return f'!"{lexer.escape(tables.encode_name(name))}"'
        return self._node("") if kind.startswith("spirv") else _POINTER_ENTRY.get(kind, "")

    def _node(self, items: str) -> str:
        return f"!{self._nodes.setdefault(items, self._first + len(self._nodes))}"


def forget(line: str, deleted: Container[str]) -> str:
    """A metadata node or debug record, with `undef` for each constant that would dangle."""
    for start, end in reversed(list(operands.spans(line, deleted))):
        line = f"{line[:start]}undef{line[end:]}"
    return line
