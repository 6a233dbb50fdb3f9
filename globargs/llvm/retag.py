"""Making accesses through a generic pointer global ones, where it can only be global.

A generic pointer gets a global-space twin only by a cast from global space or by an offset from
another that has one. So a pointer that may be private or local never does.
"""

import re

from globargs.llvm import lexer
from globargs.llvm.builder import Builder
from globargs.llvm.expand import in_global_space
from globargs.llvm.lexer import NAME

_GENERIC_LOCAL = re.compile(rf"addrspace\(4\)(\*? )(%{NAME})")
_PLACE = re.compile(rf"addrspace(?:\(4\)\*? (%{NAME})|cast [^(])")
_INSTRUCTION = re.compile(rf"  (?:(%{NAME}) = )?(?:tail )?(\w+) ")
_CAST_TO_GENERIC = re.compile(
    rf"  (%{NAME}) = addrspacecast (.*) addrspace\(1\)(\*?) (%{NAME}) to \2 addrspace\(4\)\3(?:$|,)"
)
_MEMORY_INTRINSIC = re.compile(r"@llvm\.(?:memcpy|memmove|memset)(?:\.p\d\w*)+\.i\d+(?=\()")
_LAST_LOCAL = re.compile(rf"%{NAME}$")
_ORDERINGS = (" syncscope", " unordered", " monotonic", " release", " seq_cst")


def places(body: str) -> list[tuple[int, str]]:
    """Where each generic local is used, with its name, and where each cast is, with none."""
    return [(match.start(), match[1] or "") for match in _PLACE.finditer(body)]


class Retagger:
    """Follows one function's lines in order."""

    def __init__(
        self, builder: Builder, twins: dict[str, str], intrinsics: dict[str, tuple[str, list[int]]]
    ) -> None:
        """`intrinsics` gets each new overload, with the old one and the operands that changed."""
        self._builder = builder
        self._twins = twins
        self._intrinsics = intrinsics

    def line(self, line: str) -> str:
        """One line, as one line or two."""
        instruction = _INSTRUCTION.match(line)
        if not instruction:
            return line
        result, opcode = instruction.groups()
        if opcode == "call":
            return self._call(line) if "@llvm.mem" in line else line
        if opcode == "addrspacecast":
            if cast := _CAST_TO_GENERIC.match(line):
                self._twins[cast[1]] = cast[4]
            return line
        for pointer in _GENERIC_LOCAL.finditer(line):
            if pointer[2] in self._twins and _is_address(opcode, line, pointer):
                twin = f"addrspace(1){pointer[1]}{self._twins[pointer[2]]}"
                retagged = line[: pointer.start()] + twin + line[pointer.end() :]
                if opcode in ("getelementptr", "bitcast"):
                    return self._derive(line, result, retagged[instruction.end(1) + 3 :], opcode)
                return retagged
        return line

    def _derive(self, line: str, result: str, instruction: str, opcode: str) -> str:
        if opcode == "bitcast":
            source, _, rest = instruction.rpartition(" to ")
            target, *attachments = lexer.split_list(rest, 0)[0]
            if in_global_space(target) == target:
                return line
            instruction = ", ".join([f"{source} to {in_global_space(target)}", *attachments])
        twin = self._twins[result] = self._builder.fresh()
        if not self._builder.dialect.typed_pointers:
            line = f"  {result} = addrspacecast ptr addrspace(1) {twin} to ptr addrspace(4)"
        return f"  {twin} = {instruction}\n{line}"

    def _call(self, line: str) -> str:
        callee = _MEMORY_INTRINSIC.search(line)
        if not callee:
            return line
        arguments, end = lexer.split_list(line, callee.end() + 1)
        parts = callee[0].split(".")
        changed = []
        for position, overload in enumerate(parts[2:-1]):
            local = _LAST_LOCAL.search(arguments[position])
            if local and local[0] in self._twins and re.match(r"p4(i8)?$", overload):
                typed = arguments[position][: local.start()].replace("addrspace(4)", "addrspace(1)")
                arguments[position] = typed + self._twins[local[0]]
                parts[2 + position] = overload.replace("p4", "p1")
                changed.append(position)
        if not changed:
            return line
        self._intrinsics[".".join(parts)] = (callee[0], changed)
        return f"{line[: callee.start()]}{'.'.join(parts)}({', '.join(arguments)}{line[end:]}"


def _is_address(opcode: str, line: str, pointer: re.Match[str]) -> bool:
    """Whether an operand is the address that is accessed or offset, and not a value."""
    if opcode == "store":
        return line.startswith((", align ", *_ORDERINGS), pointer.end())
    if opcode in ("atomicrmw", "cmpxchg"):
        return "," not in line[: pointer.start()]
    if opcode == "getelementptr":
        return "<" not in line[pointer.end() :]
    return opcode in ("load", "bitcast")
