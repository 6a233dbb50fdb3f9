"""SPIR-V lays out an array of no elements, or an aggregate of `i1`, otherwise than LLVM does.

Our storage follows LLVM, so code reaches into such types by byte offsets instead.
"""

import re

from globargs.llvm import constants, lexer
from globargs.llvm.builder import Builder
from globargs.llvm.index import Variable
from globargs.llvm.lexer import NAME, Cursor, Unsupported, split_list
from globargs.llvm.module import LlvmModule
from globargs.llvm.types import LOCAL, Type
from globargs.model import image

SUMMARY = "uses byte offsets in types that SPIR-V would lay out differently"

_STEP = re.compile(rf"(?<=\n)(  %{NAME} = getelementptr (?:inbounds |nusw |nuw )*)(.*)")
_CONSTANT_STEP = re.compile(r'"[^"]*"|(getelementptr (?:inbounds |nusw |nuw )*\()')
_IN_MEMORY = re.compile(r'"[^"]*"|(= alloca |byval\(|sret\()|(= load |\n  store )(?:volatile )?')
_LOAD_BIT = re.compile(rf"(?<=\n)  (%{NAME}) = (load (?:volatile )?)i1(,.*)")
_STORE_BIT = re.compile(r"(?<=\n)  (store (?:volatile )?)i1 ([^,]*)(,.*)")


def run(module: LlvmModule, warnings: list[str]) -> LlvmModule:
    if module.dialect.typed_pointers:
        return module
    index, rewriter = module.index, _Rewriter(module)
    edits = {variable.span: rewriter.variable(variable) for variable in index.variables.values()}
    edits |= {f.span: rewriter.code(f.text) for f in index.functions.values()}
    if not rewriter.met:
        return module
    if any(found.has_bits for found in rewriter.met):
        edits = {span: rewriter.with_bits_as_bytes(text) for span, text in edits.items()}
    return module.edited(index.spliced(edits))


class _Rewriter:
    def __init__(self, module: LlvmModule) -> None:
        self._index = module.index
        self._code = Builder(module.dialect, module.index.local_prefix)
        self._word = module.dialect.address_type
        self.met: set[Type] = set()

    def _odd(self, cursor: Cursor) -> Type | None:
        """The type that starts there, if it is one of those."""
        found = self._index.types.parse(cursor)
        if found.kind in ("array", "struct") and (found.has_bits or found.has_empty_array):
            self.met.add(found)
            return found
        return None

    def variable(self, variable: Variable) -> str:
        start, end = variable.span
        head, rest = self._index.text[start : end - len(variable.rest)], variable.rest
        # An array of no elements in local space is dynamic shared memory.
        is_special = variable.space == LOCAL and variable.is_declaration
        if is_special or variable.keyword == "alias" or variable.symbol.startswith("@llvm."):
            return head + rest
        cursor = Cursor(rest)
        if not (held := self._odd(cursor)):
            return head + self._constant_steps(rest)
        size = max(held.size, 1)
        if variable.is_declaration:
            return f"{head}[{size} x i8]{rest[cursor.end :]}"
        value = constants.parse(self._index.types, Cursor(rest))
        initial = self._index.evaluator.image(value)
        if initial.relocations or initial.nulls:
            raise Unsupported("an address beside an array of no elements, in a global that stays")
        data = value.text if value.form == "atom" and not initial.runs else "zeroinitializer"
        data = f'c"{lexer.escape(image.read(initial, 0, size))}"' if initial.runs else data
        ending = rest[value.end :]
        if ", align" not in ending:
            ending += f", align {held.align}"
        return f"{head}[{size} x i8] {data}{ending}"

    def code(self, text: str) -> str:
        text = _STEP.sub(self._step, self._constant_steps(text))
        pieces: list[str] = []
        end = 0
        for match in _IN_MEMORY.finditer(text):
            cursor = Cursor(text, match.end())
            if match[0][0] != '"' and cursor.token != "atomic" and (held := self._odd(cursor)):
                if match[2]:
                    raise Unsupported("a whole value whose type SPIR-V lays out differently")
                unit = min(held.align, 8)
                pieces += (text[end : match.end()], f"[{max(held.size // unit, 1)} x i{8 * unit}]")
                end = cursor.end
        return "".join([*pieces, text[end:]])

    def _constant_steps(self, text: str) -> str:
        for match in reversed(list(_CONSTANT_STEP.finditer(text))):
            if match[1] and (source := self._odd(Cursor(text, match.end()))):
                (_, base, *indices), end = split_list(text, match.end())
                offset, _ = self._offset(source, indices)
                text = f"{text[: match.end()]}i8, {base}, {self._word} {offset}{text[end:]}"
        return text

    def _step(self, match: re.Match[str]) -> str:
        if not (source := self._odd(Cursor(match[2]))):
            return match[0]
        code, word = self._code, self._word
        _, base, *indices = (part for part in split_list(match[2], 0)[0] if part[0] != "!")
        offset, scaled = self._offset(source, indices)
        total = str(offset)
        for operand, stride in scaled:
            kind, _, name = operand.partition(" ")
            name = name if kind == word else code.value(f"sext {operand} to {word}")
            total = code.value(f"add {word} {code.value(f'mul {word} {name}, {stride}')}, {total}")
        code.do(f"{match[1].lstrip()}i8, {base}, {word} {total}")
        return code.take()

    def _offset(self, source: Type, indices: list[str]) -> tuple[int, list[tuple[str, int]]]:
        """The part that is known, and each other index with its stride."""
        offset, scaled = 0, []
        for place, operand in enumerate(indices):
            number = operand.partition(" ")[2]
            is_known = number.lstrip("-").isdecimal()
            count = int(number) if is_known else 1
            step, source = source.member(count) if place else (count * source.size, source)
            if is_known:
                offset += step
            else:
                scaled.append((operand, step))
        return offset, scaled

    def with_bits_as_bytes(self, text: str) -> str:
        """Mesa would load and store 32 bits for each."""
        code = self._code

        def load(match: re.Match[str]) -> str:
            code.do(f"{match[1]} = trunc i8 {code.value(f'{match[2]}i8{match[3]}')} to i1")
            return code.take()

        def store(match: re.Match[str]) -> str:
            code.do(f"{match[1]}i8 {code.value(f'zext i1 {match[2]} to i8')}{match[3]}")
            return code.take()

        return _STORE_BIT.sub(store, _LOAD_BIT.sub(load, text))
