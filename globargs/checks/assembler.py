"""Assembles the checks, since a user's machine may have no spirv-as. It is not for users' input."""

import re
import struct
from collections.abc import Iterator, Sequence

from globargs.spirv.binary import enumerants, op, operands, std
from globargs.spirv.binary.editor import instruction, string

_MAGIC = 0x07230203
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|;.*|\S+')
_FLOAT_FORMATS = {16: "<e", 32: "<f", 64: "<d"}
_OF_DEBUG_INFO = {"DebugCompilationUnit": 1, "DebugScope": 23, "DebugSource": 35, "OpenCL_C": 3}
_WITH_NUMBER = (op.Constant, op.SpecConstant)


def assemble(text: str, minor_version: int) -> bytes:
    assembler = _Assembler()
    statements: list[list[str]] = []
    tokens = [token for token in _TOKEN.findall(text) if token[0] != ";"]
    for place, token in enumerate(tokens):
        has_result = tokens[place + 1 : place + 2] == ["="]
        if has_result or (re.match("Op[A-Z]", token) and tokens[place - 1] != "="):
            statements.append([])
        statements[-1].append(token)
    words = [word for statement in statements for word in assembler.encode(statement)]
    header = (_MAGIC, 0x10000 | minor_version << 8, 0, len(assembler.ids) + 1, 0)
    return struct.pack(f"<{len(header) + len(words)}I", *header, *words)


class _Assembler:
    def __init__(self) -> None:
        self.ids: dict[str, int] = {}
        self._numbers: dict[str, tuple[int, int]] = {}
        """The opcode and the width of each numeric type, and of each value of such a type."""

    def encode(self, tokens: list[str]) -> list[int]:
        result, (name, *rest) = (tokens[0], tokens[2:]) if tokens[1:2] == ["="] else ("", tokens)
        opcode: int = getattr(op, name.removeprefix("Op"))
        if opcode in (op.TypeInt, op.TypeFloat):
            self._numbers[result] = opcode, int(rest[0])
        if offset := operands.result_offset(opcode):
            if offset == 2 and rest[0] in self._numbers:
                self._numbers[result] = self._numbers[rest[0]]
            rest.insert(offset - 1, result)
        return instruction(opcode, *self._operands(opcode, rest))

    def _operands(self, opcode: int, tokens: Sequence[str]) -> Iterator[int]:
        kinds = list(enumerants.KINDS.get(opcode, ()))
        for token in tokens:
            if token[0] == "%":
                yield self.ids.setdefault(token, len(self.ids) + 1)
            elif token[0] == '"':
                yield from string(re.sub(r"\\(.)", r"\1", token[1:-1]))
            elif token[0].isalpha() or token[1:] == "D":
                yield _named(opcode, kinds, token)
            elif opcode in (*_WITH_NUMBER, op.Switch):
                yield from _literal(token, *self._numbers[tokens[0]])
            else:
                yield int(token.removeprefix("!"), 0)


def _named(opcode: int, kinds: list[str], token: str) -> int:
    """A kind that has been met goes to the back of `kinds`, as two kinds may share a name."""
    if opcode == op.ExtInst and token in _OF_DEBUG_INFO:
        return _OF_DEBUG_INFO[token]
    if opcode in (op.ExtInst, op.SpecConstantOp):
        return int(getattr(std if opcode == op.ExtInst else op, token))
    names = token.split("|")
    for kind in kinds:
        if names[0] in enumerants.VALUES[kind]:
            kinds.append(kinds.pop(kinds.index(kind)))
            return sum(enumerants.VALUES[kind][name] for name in names)
    raise KeyError(token)


def _literal(token: str, kind: int, bits: int) -> Sequence[int]:
    if kind == op.TypeFloat:
        real = float.fromhex(token) if "0x" in token else float(token)
        number = int.from_bytes(struct.pack(_FLOAT_FORMATS[bits], real), "little")
    else:
        number = int(token, 0) % (1 << bits)
    return (number & 0xFFFFFFFF, number >> 32) if bits > 32 else (number,)
