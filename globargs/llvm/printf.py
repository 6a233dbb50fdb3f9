"""The literal operands of `printf` calls."""

import re
from collections.abc import Callable, Mapping

from globargs import printf
from globargs.llvm import constants
from globargs.llvm.lexer import Cursor, Unsupported, split_list
from globargs.llvm.module import Index
from globargs.model import Global

SYMBOL = "@printf"
_CALL = re.compile(r"(call [^@\n]*?)\([^@\n]*?, \.\.\.\) @printf\((.*)")

Replace = Callable[[Global, bytes], str | None]
"""Given a literal's variable and text, gives the operand to use in its place, if any."""


class Calls:
    def __init__(self, index: Index, variables: Mapping[str, Global]) -> None:
        self._index = index
        self._variables = variables
        declaration = index.functions.get(SYMBOL)
        self.are_literal = declaration is not None and declaration.body is None
        """Whether literals can be replaced. A format of another address space needs another
        declaration, and there can be only one."""
        first = "".join(declaration.parameters[:1]) if declaration else ""
        self.takes_constant_format = "addrspace(2)" in first
        if declaration and not self.takes_constant_format:
            self.are_literal &= all(
                self._literals(split_list(match[2], 0)[0])
                for _, body in index.definitions()
                if SYMBOL in body
                for match in _CALL.finditer(body)
            )

    def replace(self, body: str, replace: Replace, format_type: str) -> str:
        def rewrite(match: re.Match[str]) -> str:
            operands, end = split_list(match[2], 0)
            for position, (variable, text) in self._literals(operands).items():
                operands[position] = replace(variable, text) or operands[position]
            return f"{match[1]}({format_type}, ...) {SYMBOL}({', '.join(operands)}{match[2][end:]}"

        return _CALL.sub(rewrite, body) if self.are_literal and SYMBOL in body else body

    def _literals(self, operands: list[str]) -> dict[int, tuple[Global, bytes]]:
        addresses = [self._address(operand) for operand in operands]
        return {
            position: (address[0], text)
            for position, text in printf.literals(addresses).items()
            if (address := addresses[position])
        }

    def _address(self, operand: str) -> printf.Operand:
        if "@" not in operand:
            return None
        try:
            value = constants.parse(self._index.types, Cursor(operand))
            target, offset = self._index.evaluator.scalar(value)
        except Unsupported:
            return None
        return (self._variables[target], offset) if target and target in self._variables else None
