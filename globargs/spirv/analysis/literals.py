"""Finding the string literals that `printf` is given."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from globargs.model import printf
from globargs.model.facts import Global
from globargs.spirv.analysis.arithmetic import Address
from globargs.spirv.analysis.symbols import Symbols
from globargs.spirv.analysis.types import Unsupported
from globargs.spirv.binary import groups, op, std
from globargs.spirv.binary.index import Index
from globargs.spirv.binary.named import Operands


class Literal(NamedTuple):
    at: int
    position: int
    variable: int
    text: bytes
    offset: int


class Literals(NamedTuple):
    operands: list[Literal]
    steps: dict[int, int]
    """The casts and offsets that serve only those operands, each with the variable it is from."""


def calls(index: Index) -> list[int]:
    standard = {result for result, name in index.extended_sets.items() if name == "OpenCL.std"}
    found = index.where(Operands.instruction, (std.printf,), index.code(op.ExtInst))
    return index.where(Operands.extended_set, standard, found)


def find(symbols: Symbols, variables: Mapping[int, Global]) -> Literals:
    index, words = symbols.index, symbols.index.words
    found = Literals([], {})
    by_function = defaultdict(list)
    for at in calls(index):
        by_function[symbols.body_at(at)].append(at)
    all_steps = index.code(*groups.POINTER_STEPS) if by_function else []
    for body, printing in by_function.items():
        steps = index.by_id(symbols.within(body, all_steps))
        literals = []
        for at in printing:
            start = index.place(Operands.arguments, at)
            addresses = [_address(symbols, steps, value) for value in words[start : index.end(at)]]
            known = [a if a and a.target in variables else None for a in addresses]
            texts = printf.literals([a and (variables[a.target], a.addend) for a in known])
            for number, text in texts.items():
                if address := known[number]:
                    literals.append(
                        Literal(at, start + number, address.target, text, address.addend)
                    )
        found.operands.extend(literals)
        found.steps.update(_private_steps(index, literals, steps, body.at, body.end))
    return found


def _address(symbols: Symbols, steps: dict[int, int], value: int) -> Address | None:
    if not (value in steps or value in symbols.variables or value in symbols.expressions):
        return None
    try:
        address = symbols.evaluator.value(value)
    except Unsupported:
        return None
    return address if isinstance(address, Address) else None


def _private_steps(
    index: Index, literals: list[Literal], steps: dict[int, int], start: int, end: int
) -> dict[int, int]:
    words = index.words

    def base(step: int) -> int:
        return index.read(Operands.base, steps[step])

    private = {}
    for literal in literals:
        value = words[literal.position]
        while value in steps and value not in private:
            private[value] = literal.variable
            value = base(value)
    harmless = {literal.position for literal in literals}
    inside = {steps[step] for step in private}
    for at, position, _ in index.mentions(private, start, end):
        if position not in harmless and at not in inside and not index.is_debug(at):
            value = words[position]
            while private.pop(value, None):
                value = base(value)
    return {steps[step]: variable for step, variable in private.items()}
