"""The literal operands of `printf` calls."""

import re
from collections.abc import Callable, Mapping

from globargs.llvm import constants
from globargs.llvm.index import Function, Index
from globargs.llvm.lexer import Cursor, Unsupported, split_list
from globargs.model import printf
from globargs.model.facts import Global

_SYMBOL = "@printf"
# Outside OpenCL C, llvm-spirv 18 and older know printf only by this name.
_BUILT_IN = "@_Z18__spirv_ocl_printfPU3AS2cz"
_FIRST_TO_KNOW_PRINTF = 19
_CALL = re.compile(
    rf"(call (?:[^@\n]*? )?i32 )\([^@\n]*?, \.\.\.\) (?:{_SYMBOL}|{_BUILT_IN})\((.*)"
)

Replace = Callable[[Global, bytes], str | None]
"""Given a literal's variable and text, gives the operand to use in its place, if any."""


class Calls:
    def __init__(self, index: Index, variables: Mapping[str, Global], version: int) -> None:
        self._index = index
        self._variables = variables
        declaration = index.functions.get(_SYMBOL) or index.functions.get(_BUILT_IN)
        self._declaration = declaration
        self.are_literal = declaration is not None and declaration.body is None
        """Whether literals can be replaced. A format of another address space needs another
        declaration, and there can be only one."""
        first = "".join(declaration.parameters[:1]) if declaration else ""
        self._symbol = declaration.symbol if declaration else _SYMBOL
        self._is_redeclared = "addrspace(2)" not in first
        if declaration and self._is_redeclared:
            if version < _FIRST_TO_KNOW_PRINTF and _BUILT_IN not in index.functions:
                self._symbol = _BUILT_IN
            self.are_literal &= all(
                self._literals(split_list(match[2], 0)[0])
                for _, body in index.definitions()
                if "printf" in body
                for match in _CALL.finditer(body)
            )

    def replace(self, body: str, replace: Replace, format_type: str) -> str:
        def rewrite(match: re.Match[str]) -> str:
            operands, end = split_list(match[2], 0)
            for position, (variable, text) in self._literals(operands).items():
                operands[position] = replace(variable, text) or operands[position]
            callee = f"{match[1]}({format_type}, ...) {self._symbol}"
            return f"{callee}({', '.join(operands)}{match[2][end:]}"

        return _CALL.sub(rewrite, body) if self.are_literal and "printf" in body else body

    def redeclared(self, format_type: str) -> Function | None:
        """The declaration that goes with the replaced calls, if it is another."""
        if not (self._declaration and self.are_literal and self._is_redeclared):
            return None
        return self._declaration._replace(symbol=self._symbol, parameters=[format_type, "..."])

    def format_of(self, arguments: str) -> bytes:
        """Given the text that follows a call's parenthesis. Empty unless it is a literal."""
        literals = self._literals(split_list(arguments, 0)[0][:1])
        return literals[0][1] if literals else b""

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
