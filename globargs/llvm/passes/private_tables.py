"""A variable cannot lie in private or generic space, where LLVM puts some constant tables."""

import re

from globargs.llvm import calls, lexer
from globargs.llvm.index import Variable
from globargs.llvm.lexer import NAME, Unsupported
from globargs.llvm.module import LlvmModule
from globargs.llvm.types import GENERIC, PRIVATE

SUMMARY = "moves variables from private or generic space to global space"

_GLOBAL = "ptr addrspace(1)"
_OPERAND = re.compile(
    rf'"[^"]*"|\bptr ((?:(?!addrspace)\w+(?:\(\d+\)| \d+)? )*?)'
    rf"(getelementptr [^@%\n]*?\((?:%{NAME}|[^@%\n])*, ptr )?([@%]{NAME})"
)
_STEP = re.compile(
    rf"\n  (%{NAME}) = getelementptr .*?, ptr (?:getelementptr .*?, ptr )?([@%]{NAME})"
)
_FOLLOWS = re.compile(
    rf"  (?:%{NAME} = (?:getelementptr|load|addrspacecast|ptrtoint) |store (?!ptr ))"
)
_COPY = re.compile(r"(@llvm\.mem(?:cpy|move)\.p\d)\.p0\b")


def run(module: LlvmModule, warnings: list[str]) -> LlvmModule:
    if not any(map(_is_homeless, module.index.variables.values())):
        return module
    module = _out_of_generic_space(module.with_opaque_pointers())
    index, edits = module.index, {}
    moved = {s for s, variable in index.variables.items() if _is_homeless(variable)}
    declarations: dict[str, str] = {}
    for symbol, variable in index.variables.items():
        words = [w for w in variable.qualifiers if w != "externally_initialized"]
        last = variable.qualifiers[len(words) :]
        words += ["addrspace(1)", *last] if symbol in moved else last
        rest = _retyped(variable.rest, moved)
        if symbol in moved or rest != variable.rest:
            edits[variable.span] = f"\n{symbol} = {' '.join(words)} {variable.keyword} {rest}"
    for function, body in index.definitions():
        if not moved.isdisjoint(lexer.symbols(body)):
            edits[function.span] = function._replace(body=_body(body, moved, declarations)).text
    edits[index.gap] = "".join(d for s, d in declarations.items() if s not in index.functions)
    return module.edited(index.spliced(edits))


def _is_homeless(variable: Variable) -> bool:
    is_special = variable.symbol.startswith(("@llvm.", "@__spirv_")) or '"llvm.' in variable.rest
    is_memory = variable.keyword in ("global", "constant") and not variable.is_declaration
    return is_memory and variable.space in (PRIVATE, GENERIC) and not is_special


def _out_of_generic_space(module: LlvmModule) -> LlvmModule:
    index = module.index
    moved = [v for v in index.variables.values() if v.space == GENERIC and _is_homeless(v)]
    casts = {v.symbol: f"addrspacecast ({_GLOBAL} {v.symbol} to ptr addrspace(4))" for v in moved}
    text = lexer.renamed(index.text, casts)
    for variable in moved:
        head = f" = {' '.join(variable.qualifiers)} "
        text = text.replace(
            f"\n{casts[variable.symbol]}{head}", f"\n{variable.symbol}{head.replace('(4)', '(1)')}"
        )
    return module.edited(text, is_printed=True)


def _retyped(text: str, pointers: set[str]) -> str:
    def retype(match: re.Match[str]) -> str:
        attributes, step, name = match.groups("")
        step = step and f"{step.removesuffix('ptr ')}{_GLOBAL} "
        return f"{_GLOBAL} {attributes}{step}{name}" if name in pointers else match[0]

    return _OPERAND.sub(retype, text)


def _body(body: str, moved: set[str], declarations: dict[str, str]) -> str:
    pointers, steps = set(moved), dict(_STEP.findall(body))
    while fresh := {step for step, base in steps.items() if base in pointers} - pointers:
        pointers |= fresh
    lines = []
    for line in body.split("\n"):
        new = _retyped(line, pointers)
        if new != line and _COPY.search(new):
            new = _COPY.sub(r"\1.p1", new)
            (call,) = calls.find(f"\n{new}")
            types = (re.split(r" (?!addrspace)", argument)[0] for argument in call.arguments)
            declarations[call.callee] = f"\ndeclare void {call.callee}({', '.join(types)})"
        elif not _FOLLOWS.match(line) and _passes_on(line, pointers):
            raise Unsupported("a variable in private space whose address is passed on")
        lines.append(new)
    return "\n".join(lines)


def _passes_on(line: str, pointers: set[str]) -> bool:
    line = re.sub(r"addrspacecast \(ptr [^()]*\)", "", line)
    return not pointers.isdisjoint({*lexer.symbols(line), *lexer.LOCAL.findall(line)})
