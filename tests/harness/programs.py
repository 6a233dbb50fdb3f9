"""A test program: source text whose `//!` or `;!` lines give its steps and expectations."""

import re
import struct
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[2] / "tests" / "programs"
OUTPUT_WORDS = 32
"""Every kernel's first argument is this many 64-bit integers, zeroed before each launch."""

_DIRECTIVE = re.compile(r"^(?://|;)! *(\w+) *(?:\[([^]]*)\])? *(.*)$", re.MULTILINE)
_LAUNCH = re.compile(
    r"(?P<name>[^\s(]+)(?:\((?P<arguments>[^)]*)\))?(?: \* (?P<items>\d+)(?: by (?P<group>\d+))?)?"
)
_READ = re.compile(r"(?P<name>\S+)(?: as (?P<symbol>.+))?")
_WRITE = re.compile(r"(?P<name>[^\s+]+)(?:\+(?P<offset>\d+))?(?: as (?P<symbol>.+))? = (?P<to>.+)")
_RULES = (
    "flags",
    "translate",
    "kept",
    "refused",
    "refused_step",
    "excluded",
    "fragile",
    "differs",
    "only",
    "at_most",
)
_FORMATS = {"u8": "B", "i16": "h", "i32": "i", "i64": "q", "f32": "f"}


@dataclass(frozen=True)
class Step:
    action: str
    name: str = ""
    """A kernel, or a global as the source spells it."""
    symbol: str = ""
    """The name by which a host finds that global."""
    arguments: tuple[int, ...] = ()
    items: int = 1
    group: int = 1
    """Work-items in a work-group."""
    offset: int = 0
    data: bytes = b""
    stated: bytes | None = None


@dataclass(frozen=True)
class Rule:
    kind: str
    selectors: tuple[frozenset[str], ...]
    text: str


@dataclass(frozen=True)
class Program:
    name: str
    language: str
    source: str
    steps: tuple[Step, ...]
    rules: tuple[Rule, ...]

    def rule(self, kind, tags):
        """The text of the first rule of this kind that has one of `tags` in every selector."""
        for rule in self.rules:
            if rule.kind == kind and all(selector & tags for selector in rule.selectors):
                return rule.text
        return None


def _values(text):
    kind, *numbers = text.split()
    parsed = [float(number) if kind == "f32" else int(number, 0) for number in numbers]
    return struct.pack(f"<{len(parsed)}{_FORMATS[kind]}", *parsed)


def _step(action, text):
    text, _, stated = text.partition(" -> ")
    if action == "reset" and not text:
        return Step(action)
    if action == "launch" and (match := _LAUNCH.fullmatch(text)):
        return Step(
            action,
            match["name"],
            arguments=tuple(map(int, (match["arguments"] or "").replace(",", " ").split())),
            items=int(match["items"] or 1),
            group=int(match["group"] or 1),
            stated=_values(f"i64 {stated}").ljust(8 * OUTPUT_WORDS, b"\0") if stated else None,
        )
    if action == "read" and (match := _READ.fullmatch(text)):
        symbol = match["symbol"] or match["name"]
        return Step(action, match["name"], symbol, stated=_values(stated) if stated else None)
    if action == "write" and (match := _WRITE.fullmatch(text)):
        symbol, offset = match["symbol"] or match["name"], int(match["offset"] or 0)
        return Step(action, match["name"], symbol, offset=offset, data=_values(match["to"]))
    raise ValueError(f"cannot read the step '{action} {text}'")


def parse(file_name, source):
    name, _, language = file_name.rpartition(".")
    steps, rules = [], []
    for kind, selectors, text in _DIRECTIVE.findall(source):
        if kind in _RULES:
            alternatives = (frozenset(selector.split("|")) for selector in selectors.split())
            rules.append(Rule(kind, tuple(alternatives), text))
        else:
            steps.append(_step(kind, text))
    if not any(step.action == "launch" for step in steps):
        raise ValueError(f"{file_name} launches nothing")
    return Program(name, language, source, tuple(steps), tuple(rules))


def load_all():
    return [parse(path.name, path.read_text("utf-8")) for path in sorted(FOLDER.iterdir())]
