"""Where addresses go: which globals are address-taken, and whether any pointer is stored."""

import re
from collections import Counter
from collections.abc import Iterator

from globargs.llvm import lexer
from globargs.llvm.index import Index
from globargs.llvm.lexer import NAME, Cursor, split_list
from globargs.llvm.types import CONSTANT, GENERIC, GLOBAL

_SCALAR = r"(?:i\d+|half|float|double|<\d+ x \w+>) (?!addrspace\(|\()"
_STORE = re.compile(rf"\n  store (?:atomic )?(?:volatile )?(?!{_SCALAR}|atomic|volatile)(.*)")
_EXCHANGE = re.compile(r"= (?:cmpxchg (?:weak )?(?:volatile )?|atomicrmw (?:volatile )?xchg )(.*)")
_TO_INTEGER = re.compile(r"ptrto(?:int|addr) \(?")
_INTEGER_FROM = re.compile(rf"\n  (%{NAME}) = ptrtoint .*")
_FROM_INTEGER = re.compile(rf" = inttoptr i\d+ (%{NAME})")
_DERIVED = re.compile(
    rf"\n  (%{NAME}) = (?:getelementptr|bitcast|addrspacecast|phi|select|freeze"
    r"|insertvalue|extractvalue|insertelement|extractelement|shufflevector) (.*)"
)
_POINTER_VARIABLE = re.compile(rf"\n  (%{NAME}) = alloca (?:ptr[^,]*|.*\*), align")
_CAST_OF_LOCAL = re.compile(
    rf"\n  (%{NAME}) = (?:addrspacecast|bitcast) (?:ptr|.*\*) (%{NAME}) to "
)
# All of a line that does no more with a variable than that, except a value that it stores.
_KEEPS_POINTER = re.compile(
    rf"\n  (?:%{NAME} = (?:alloca|addrspacecast|bitcast|load (?:volatile )?(?:ptr|[^,]*\*,)).*"
    rf"|(store .*), .* %{NAME}, align .*|call void @llvm\.lifetime.*)"
)
_NAMES = re.compile(rf'"[^"]*"|([@%]{NAME})')
_SHARED_SPACES = frozenset({GLOBAL, CONSTANT, GENERIC})


def _escapes(body: str) -> Iterator[tuple[str, str]]:
    """Typed operands that are stored or made integers, each with its destination if it has one."""
    for operands in _STORE.findall(body):
        value, destination, *_ = *split_list(operands, 0)[0], ""
        yield value, destination
    if "xchg " in body:
        for operands in _EXCHANGE.findall(body):
            for value in split_list(operands, 0)[0][1:]:
                if not value.startswith(("align ", "!")):
                    yield value, ""
    if "ptrto" in body:
        for match in _TO_INTEGER.finditer(body):
            line_start = body.rfind("\n", 0, match.start())
            if body.count('"', line_start, match.start()) % 2 or body[match.start() - 1] != " ":
                continue
            rest = body[match.end() : lexer.end_of_line(body, match.end())]
            yield split_list(rest, 0)[0][0], ""


def address_taken(body: str) -> set[str]:
    """The symbols whose address, or an offset or cast of it, is stored or made an integer."""
    pending = [name for value, _ in _escapes(body) for name in _NAMES.findall(value)]
    sources = dict(_DERIVED.findall(body)) if pending else {}
    taken = set()
    while pending:
        name = pending.pop()
        if name.startswith("@"):
            taken.add(name)
        elif name in sources:
            pending += _NAMES.findall(sources.pop(name))
    return taken


def stored_spaces(index: Index, body: str) -> frozenset[int]:
    """The spaces of pointers that may outlive the launch. See `Facts.stores_pointers`."""
    spaces: frozenset[int] = frozenset()
    variables = None
    for value, destination in _escapes(_without_round_trips(body)):
        held = index.types.parse(Cursor(value)).spaces & _SHARED_SPACES
        if held <= spaces:
            continue
        if variables is None:
            variables = _pointer_variables(body)
        if variables.isdisjoint(lexer.LOCAL.findall(destination)[-1:]):
            spaces |= held
    return spaces


def _pointer_variables(body: str) -> set[str]:
    """Local variables that are used only to hold a pointer, and casts of them."""
    roots = {name: name for name in _POINTER_VARIABLE.findall(body)}
    for cast, of in _CAST_OF_LOCAL.findall(body):
        if of in roots:
            roots[cast] = roots[of]
    others = lexer.LOCAL.findall(_KEEPS_POINTER.sub(r"\1", body)) if roots else ()
    leaking = {roots[name] for name in others if name in roots}
    return {name for name, root in roots.items() if root not in leaking}


def _without_round_trips(body: str) -> str:
    """Clang casts a kernel's pointers to generic space through an integer that goes nowhere."""
    if "inttoptr" not in body or not (cast_back := Counter(_FROM_INTEGER.findall(body))):
        return body
    mentions = Counter(lexer.LOCAL.findall(body))
    return _INTEGER_FROM.sub(
        lambda cast: "" if mentions[cast[1]] == cast_back[cast[1]] + 1 else cast[0], body
    )
