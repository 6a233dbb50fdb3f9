"""The parts of chipStar's dialect that depend on LLVM's syntax. See `chipstar.syntax.Syntax`."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set

from globargs.llvm import constants, lexer
from globargs.llvm.constants import BINARY, OPERATIONS, Value
from globargs.llvm.evaluate import Evaluator, Scalar
from globargs.llvm.index import Function, parameter_name
from globargs.llvm.lexer import NAME, Cursor, Unsupported
from globargs.llvm.module import LlvmModule, refusing
from globargs.llvm.scan import DEBUG_LINE
from globargs.llvm.types import CONSTANT, GLOBAL, Type
from globargs.model.facts import Write

_INSTRUCTION = re.compile(
    rf"  (?:(%{NAME}) = )?(?:tail )?(\w+) ((?:inbounds |nuw |nsw |nusw )*)(.*)"
)
_GLOBAL_POINTER = r"(?:ptr addrspace\(1\)|\S+ addrspace\(1\)\*)"
_LOAD = re.compile(rf"(?<=\n)  (%{NAME}) = load i64, {_GLOBAL_POINTER} (@{NAME}), align \d+.*")
_TO_INTEGER = re.compile(rf"(?<=\n)  (%{NAME}) = ptrtoint ({_GLOBAL_POINTER} [@%]{NAME}) to i64.*")
_TO_POINTER = re.compile(
    rf"(?<=\n)  (%{NAME}) = inttoptr i64 (%{NAME}) to (.*?addrspace\(([14])\)\*?)(?=, !|\n)"
)
_HIDDEN_WORDS = frozenset(
    {"externally_initialized", "linkonce", "linkonce_odr", "weak", "weak_odr", "internal"}
    | {"unnamed_addr", "local_unnamed_addr"}
)
_COMDAT = re.compile(rf'("[^"]*")|, comdat(?:\(\${NAME}\))?')


class Syntax:
    def __init__(self, module: LlvmModule) -> None:
        self._module = module

    def writes(
        self, kernel: str, pointees: Sequence[str], holders: Mapping[str, str]
    ) -> list[Write]:
        with refusing():
            return list(self._writes(kernel, pointees, holders))

    def _writes(
        self, kernel: str, pointees: Sequence[str], holders: Mapping[str, str]
    ) -> Iterator[Write]:
        index = self._module.index
        function = index.functions[index.symbol(kernel)]
        known = {
            parameter_name(p): Scalar(name, 0)
            for p, name in zip(function.parameters, pointees, strict=False)
        }
        evaluator = Evaluator(
            index.pointer_size, lambda name: known.get(name) or index.resolve(name)
        )

        def parse(operand: str) -> Value:
            return constants.parse(index.types, Cursor(operand))

        def place(operand: str) -> tuple[str, int]:
            target, offset = evaluator.scalar(parse(operand))
            if target is None:
                raise Unsupported("a helper kernel that uses an unknown address")
            return target, offset

        for line in DEBUG_LINE.sub("", function.body or "").split("\n"):
            if not (instruction := _INSTRUCTION.match(line)):
                continue
            result, opcode, _, rest = instruction.groups()
            operands = [o for o in lexer.split_list(rest, 0)[0] if not o.startswith("!")]
            if opcode == "load" and (holder := place(operands[1])[0]) in holders:
                known[result] = Scalar(holders[holder], 0)
            elif opcode in OPERATIONS:
                if opcode in BINARY:
                    operands[1] = f"{index.types.text_at(operands[0])} {operands[1]}"
                expression = f"{opcode} ({', '.join(operands)})"
                known[result] = evaluator.scalar(constants.parse_untyped(index.types, expression))
            elif opcode == "store":
                value = parse(operands[0])
                image = None if _has_lost_address(value) else evaluator.image(value)
                yield Write(*place(operands[1]), value.type.size, image)
            elif opcode == "call" and (callee := re.search(r"@llvm\.memcpy\.[\w.]+\(", rest)):
                to, source, size, *_ = lexer.split_list(rest, callee.end())[0]
                name, offset = place(source)
                if offset:
                    raise Unsupported("a helper kernel that copies part of a variable")
                yield Write(*place(to), evaluator.scalar(parse(size)).number, name)
            elif opcode != "ret":
                raise Unsupported("a helper kernel that does more than store and copy")

    def poisoned(self) -> set[str]:
        index = self._module.index
        found = set()
        for symbol, variable in index.variables.items():
            is_memory = variable.space in (GLOBAL, CONSTANT) and not variable.is_declaration
            if is_memory and ("undef" in variable.rest or "poison" in variable.rest):
                with refusing():
                    if _has_lost_address(constants.parse(index.types, Cursor(variable.rest))):
                        found.add(lexer.name_of(symbol))
        return found

    def restored(self, holders: Mapping[str, str], functions: Set[str]) -> LlvmModule:
        index = self._module.index
        targets = {index.symbol(holder): index.symbol(v) for holder, v in holders.items()}
        edits = {}
        for function, body in index.definitions():
            if lexer.name_of(function.symbol) in functions:
                edits[function.span] = ""
            elif "inttoptr" in body or "load i64" in body:
                edits[function.span] = self._restored_function(function, body, targets).text
        new = (f"\n{symbol} = addrspace({GLOBAL}) global i8 0" for symbol in targets.values())
        edits[index.gap] = "".join(new)
        return self._module.edited(index.spliced(edits), is_printed=True)

    def _restored_function(
        self, function: Function, body: str, targets: Mapping[str, str]
    ) -> Function:
        dialect = self._module.dialect

        def unload(load: re.Match[str]) -> str:
            if load[2] not in targets:
                return load[0]
            return f"  {load[1]} = ptrtoint {dialect.bytes_pointer} {targets[load[2]]} to i64"

        def fold(cast: re.Match[str]) -> str:
            source = sources.get(cast[2])
            if source is None or (cast[4] == "4" and "@" not in source):
                return cast[0]
            folded[cast[2]] += 1
            opcode = "bitcast" if cast[4] == "1" else "addrspacecast"
            return f"  {cast[1]} = {opcode} {source} to {cast[3]}"

        body = _LOAD.sub(unload, body)
        sources = dict(_TO_INTEGER.findall(body))
        folded: Counter[str] = Counter()
        mentions = Counter(lexer.LOCAL.findall(body))
        body = _TO_POINTER.sub(fold, body)
        # Deleting an integer that is no longer used would shift the numbers of later values.
        dead = {name for name, count in folded.items() if mentions[name] == count + 1}
        body = _TO_INTEGER.sub(lambda m: f"  {m[1]} = add i64 0, 0" if m[1] in dead else m[0], body)
        return function._replace(body=body)


def _has_lost_address(value: Value) -> bool:
    pending = [value]
    while pending:
        item = pending.pop()
        is_undefined = item.head in ("undef", "poison")
        if item.form == "numbers":
            is_undefined = "undef" in item.text or "poison" in item.text
        if is_undefined and _can_hold_address(item.type):
            return True
        pending += item.operands
    return False


def _can_hold_address(value_type: Type) -> bool:
    return bool(value_type.spaces) or value_type.has_word


def hide(module: LlvmModule, names: Set[str]) -> LlvmModule:
    """Makes variables plain, writable and exported, so that chipStar's passes leave them be."""
    index = module.index
    edits = {}
    for name in names:
        variable = index.variables[index.symbol(name)]
        qualifiers = "".join(
            f"{word} " for word in variable.qualifiers if word not in _HIDDEN_WORDS
        )
        rest = _COMDAT.sub(lambda found: found[1] or "", variable.rest)
        edits[variable.span] = f"\n{variable.symbol} = {qualifiers}global {rest}"
    return module.edited(index.spliced(edits), is_printed=True)
