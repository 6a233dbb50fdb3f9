"""Rewriting one function: its parameters, its calls and its uses of converted globals."""

import re

from globargs.llvm import attributes, calls, lexer, metadata, snapshot
from globargs.llvm.builder import Builder, Dialect
from globargs.llvm.expand import Expander
from globargs.llvm.index import Function, Index, parameter_name
from globargs.llvm.lexer import NAME, Unsupported
from globargs.model.facts import Plan, Signature

_DEBUG_STARTS = ("    #dbg_", "  call void @llvm.dbg.", "  tail call void @llvm.dbg.")
_NUMBERED = re.compile(r'"[^"]*"|%(\d+)\b|(?<=\n)(\d+):')
_MUST_TAIL = re.compile(rf"(\n  (?:%{NAME} = )?)musttail")
_BEFORE_ENTRY_CODE = re.compile(rf"(?:\n[^ \n].*)?(?:\n  %{NAME} = alloca [^@\n]*(?=\n))*")
_NOT_IN_A_NAME = re.compile(r"\W", re.ASCII)


class FunctionRewriter:
    def __init__(self, index: Index, plan: Plan, dialect: Dialect, deleted: set[str]) -> None:
        self._index = index
        self._plan = plan
        self._dialect = dialect
        self._deleted = deleted
        self.signatures = {index.symbol(name): s for name, s in plan.signatures.items()}
        self.groups = attributes.Groups(index)
        self.argument_lists = metadata.ArgumentLists(index)
        names = sorted({slot.argument for slot in plan.slots.values()})
        self._arguments = {
            name: f"{index.local_prefix}{_NOT_IN_A_NAME.sub('_', name[:64])}_{number}"
            for number, name in enumerate(names)
        }
        self._expander = Expander(index, dialect, plan.slots, self._arguments)
        self._passed = {
            added: [f"{dialect.bytes_pointer} {self._arguments[name]}" for name in added]
            for added in {signature.added for signature in plan.signatures.values()}
        }

    def rewrite(self, function: Function, body: str) -> Function:
        signature = self.signatures.get(function.symbol)
        if signature is None:
            if "dbg" in body:
                lines = body.split("\n")
                body = "\n".join(self._forget(line) if "@" in line else line for line in lines)
            return function._replace(body=body)

        if signature.dropped:
            function, body = self._with_named_values(function, body, len(signature.dropped))
        own = function.parameters[: len(function.parameters) - len(signature.dropped)]
        builder = Builder(self._dialect, self._index.local_prefix)
        needed = []
        for parameter, name in zip(function.parameters[len(own) :], signature.dropped, strict=True):
            needed.append(self._expander.address(self._plan.slots[name]))
            pointer = f"{self._dialect.bytes_pointer} {needed[-1]}"
            own_type = self._index.types.text_at(parameter)
            builder.do(f"{parameter_name(parameter)} = bitcast {pointer} to {own_type}")
        if wanted := self._plan.snapshots.get(lexer.name_of(function.symbol)):
            own = [attributes.allow_reading(parameter) for parameter in own]
            snapshot.record(builder, self._index.types, wanted, own, self._arguments)

        # A guaranteed tail call needs the caller's and the callee's parameters to match.
        body = _MUST_TAIL.sub(r"\1tail", body) if "musttail" in body else body
        allocas = _BEFORE_ENTRY_CODE.match(body)
        head = allocas[0] if allocas else ""
        rest = self._rewrite_lines(body[len(head) :], needed)
        body = "\n".join([head, *self._expander.entry_code(needed), *builder.lines]) + rest

        suffix = self.argument_lists.grow(self.groups.weaken(function.suffix), signature)
        parameters = own + self._passed[signature.added]
        function = function._replace(parameters=parameters, suffix=suffix, body=body)
        return function if function.is_kernel or function.is_private else calls.internal(function)

    def _rewrite_lines(self, body: str, needed: list[str]) -> str:
        """Visits the lines that name a symbol, and notes the constants that they need."""
        pieces: list[str] = []
        end = 0
        while (position := body.find("@", end)) >= 0:
            start = body.rfind("\n", 0, position) + 1
            pieces.append(body[end:start])
            end = lexer.end_of_line(body, position)
            if body.startswith(_DEBUG_STARTS, start):
                pieces.append(self._forget(body[start:end]))
            else:
                line, names = self._rewrite_symbols(body[start:end])
                pieces.append(line)
                needed += names
        return "".join([*pieces, body[end:]])

    def _rewrite_symbols(self, line: str) -> tuple[str, list[str]]:
        names_global = False
        for match in lexer.symbol_pattern(line).finditer(line):
            if match[2] and match[1] in self.signatures:
                line = self._extend_call(line, match.end(), self.signatures[match[1]])
            elif match[1] in self._expander.symbols:
                names_global = True
        return self._expander.substitute(line) if names_global else (line, [])

    def _extend_call(self, line: str, start: int, signature: Signature) -> str:
        arguments, end = lexer.split_list(line, start)
        arguments[len(arguments) - len(signature.dropped) :] = self._passed[signature.added]
        return f"{line[:start]}{', '.join(arguments)}{self.groups.weaken(line[end:])}"

    def _forget(self, line: str) -> str:
        return metadata.forget(line, self._deleted) if line.startswith(_DEBUG_STARTS) else line

    def _with_named_values(
        self, function: Function, body: str, dropped: int
    ) -> tuple[Function, str]:
        """Dropping a numbered parameter would shift every number after it."""
        is_numbered = [parameter_name(p)[1:].isdecimal() for p in function.parameters]
        if not any(is_numbered[-dropped:]):
            return function, body
        if any(name[1:].isdecimal() for name in self._index.type_definitions):
            raise Unsupported("numbered types beside numbered implicit parameters")
        stem = f"{self._index.local_prefix[1:]}v"

        def rename(match: re.Match[str]) -> str:
            return (
                f"%{stem}{match[1]}" if match[1] else f"{stem}{match[2]}:" if match[2] else match[0]
            )

        if body.startswith("\n  "):
            body = f"\n{sum(is_numbered)}:{body}"
        parameters = [_NUMBERED.sub(rename, parameter) for parameter in function.parameters]
        return function._replace(parameters=parameters), _NUMBERED.sub(rename, body)
