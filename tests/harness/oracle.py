"""What each step must give: found by running the program's source on the host, or stated in it."""

import re
import tempfile
from pathlib import Path
from urllib.parse import quote

from tests.harness.programs import OUTPUT_WORDS
from tests.harness.runner import Exchange
from tests.support import tools

_HEADER = Path(__file__).with_name("oracle.h")
_LANGUAGES = {"hip": ("-x", "c++", "-std=c++17"), "cl": ("-x", "cl", "-cl-std=CL2.0")}
# A program whose behaviour is undefined proves nothing, so the oracle traps.
_FLAGS = ("-O0", "-w", "-fsanitize=undefined", "-fsanitize-trap=all", "-mcmodel=medium")
_ANSWER = re.compile(r"(.*?)\n@@ ok (\w*)\n", re.DOTALL)


def exchanges(program, by_name=True):
    """The commands for a host, each with its answer. Without `by_name`, none names a global."""
    steps = [step for step in program.steps if by_name or step.action in ("launch", "reset")]
    if program.language in _LANGUAGES and all(step.stated is None for step in steps):
        answers = _run_on_host(program, steps)
    elif not by_name and any(step.action == "write" for step in program.steps):
        raise ValueError(f"{program.name}: stated values cannot depend on a write")
    else:
        answers = [("", _stated(program, step).hex()) for step in steps]
    return tuple(
        Exchange(_command(step), data, printed)
        for step, (printed, data) in zip(steps, answers, strict=True)
    )


def _stated(program, step):
    if step.stated is None and step.action in ("launch", "read"):
        raise ValueError(f"{program.name}: '{step.action} {step.name}' needs '-> VALUES'")
    return step.stated or b""


def _command(step):
    operands = {
        "launch": (step.name, OUTPUT_WORDS, step.items, step.group, *step.arguments),
        "read": (quote(step.symbol),),
        "write": (quote(step.symbol), step.offset, step.data.hex()),
        "reset": (),
    }
    return " ".join(map(str, (step.action, *operands[step.action])))


def _statement(step):
    if step.action == "launch":
        arguments = ", ".join(map(str, ("oracle_output", *step.arguments)))
        return f"ORACLE_LAUNCH({step.items}, {step.group}, {step.name}({arguments}));"
    if step.action == "read":
        return f"oracle_answer(&{step.name}, sizeof {step.name});"
    if step.action == "write":
        data = "".join(f"\\{byte:03o}" for byte in step.data)
        return f'oracle_write(&{step.name}, {step.offset}, "{data}", {len(step.data)});'
    return "oracle_answer(0, 0);"


def _run_on_host(program, steps):
    segments = [[]]
    for step in steps:
        segments[-1].append(_statement(step))
        if step.action == "reset":
            segments.append([])
    cases = "".join(
        f"case {number}: {' '.join(statements)} break;\n"
        for number, statements in enumerate(segments)
    )
    text = (
        f"#define ORACLE_OUTPUT_WORDS {OUTPUT_WORDS}\n#define ORACLE_SEGMENTS {len(segments)}\n"
        f"{_HEADER.read_text()}\n#line 1\n{program.source}\n"
        f"static int oracle_run(int segment) {{ switch (segment) {{\n{cases}}} return 0; }}\n"
    )
    flags = (program.rule("flags", {"oracle"}) or "").split()
    with tempfile.TemporaryDirectory() as scratch:
        executable = Path(scratch, "oracle")
        command = ("clang-19", *_LANGUAGES[program.language], *_FLAGS, *flags)
        tools.run(*command, "-", "-lm", "-o", executable, stdin=text.encode())
        return _ANSWER.findall(tools.run(executable).decode())
