"""What runs in place of `opt` and `llvm-spirv` under `globargs wrap`.

At `opt`, host-visible variables are hidden from chipStar's passes, which would lose the addresses
in their initialisers, and the result is lowered. Clang with no such passes goes straight to
`llvm-spirv`, so the module is lowered there instead.
"""

import hashlib
import os
import subprocess
import sys
from collections.abc import Sequence

from globargs.chipstar import lowering as dialect
from globargs.llvm import chipstar as syntax
from globargs.llvm import module as llvm
from globargs.model.module import Module
from globargs.pipeline import formats, lowering, report
from globargs.plan import policy
from globargs.plan.planner import Options, Outcome
from globargs.support import files, tools
from globargs.support.errors import Error
from globargs.wrap.launcher import FOLDER_VARIABLE, SUBJECT_VARIABLE

_OPTIONS = Options(convert_all=True)
_PASSES = "hip-post-link-passes"


def main() -> int:
    tool, *arguments = sys.argv[1:]
    folder = os.environ[FOLDER_VARIABLE]
    try:
        command = [_real(tool, folder), *arguments]
        if tool == "opt" and any(_PASSES in argument for argument in arguments):
            return _around_passes(command, folder)
        if tool != "opt" and (position := _bitcode_argument(command)):
            command[position] = _before_translation(command[position], folder)
        return subprocess.run(command).returncode
    except Error as error:
        _say("error", error)
        return 1
    except KeyboardInterrupt:
        return 130


def _say(severity: str, message: object) -> None:
    print(f"{os.environ[SUBJECT_VARIABLE]}: {severity}: {message}", file=sys.stderr)


def _real(tool: str, folder: str) -> str:
    """The program that the compiler, our parent, would have run if we were not in its way."""
    others = [p for p in os.environ.get("COMPILER_PATH", "").split(os.pathsep) if p != folder]
    os.environ["COMPILER_PATH"] = os.pathsep.join(others)
    compiler = os.path.realpath(f"/proc/{os.getppid()}/exe")
    for name in dict.fromkeys([tool, tool.rstrip("0123456789").removesuffix("-")]):
        try:
            path = os.fsdecode(tools.run((compiler, f"-print-prog-name={name}"))[0]).strip()
        except tools.ToolFailure:
            break
        if os.path.isabs(path):
            return path
    return tools.require(tool, f"the {tool.replace('opt', 'llvm')} package")


def _bitcode_argument(command: Sequence[str]) -> int | None:
    for position, argument in enumerate(command[1:], 1):
        if command[position - 1] != "-o" and os.path.isfile(argument):
            with open(argument, "rb") as file:
                if file.read(2) == b"BC":
                    return position
    return None


def _around_passes(command: list[str], folder: str) -> int:
    position = _bitcode_argument(command)
    if position is None or "-o" not in command[:-1]:
        raise Error("the compiler ran opt in an unfamiliar way", "report this with its -### output")
    data = files.read(command[position])
    before = llvm.read(data, "bc", None)
    facts = before.scan(trace_addresses=False)
    converted = policy.choose(facts, convert_all=True, keep=frozenset()).converted
    # chipStar's own variables, such as the abort flag, mean something to its passes.
    hidden = {
        name: facts.globals[name]
        for name in converted
        if facts.globals[name].host_visible and not name.startswith("__chip")
    }
    if hidden:
        command[position] = _save(syntax.hide(before, hidden.keys()).to_bytes(), folder)
    if status := subprocess.run(command).returncode:
        return status

    output = command[command.index("-o") + 1]
    after = formats.read(files.read(output), "bc").without_debug_info()
    source = dialect.Source(hidden, data)
    lowered = _finish(
        *dialect.lower(after, after.scan(trace_addresses=False), _OPTIONS, source=source)
    )
    files.write(output, lowered)
    _save(lowered, folder)
    return 0


def _before_translation(path: str, folder: str) -> str:
    data = files.read(path)
    if os.path.exists(_saved_path(data, folder)):
        return path
    module = llvm.read(data, "bc", None).without_debug_info()
    is_hip = "!opencl.spir.version" not in module.text and "!kernel_arg_" not in module.text
    return _save(_finish(*lowering.lower(module, _OPTIONS, "chipstar" if is_hip else None)), folder)


def _finish(module: Module, outcome: Outcome) -> bytes:
    warnings = report.warnings(outcome)
    data = llvm.export(module, "bc", warnings)
    for warning in warnings:
        _say("warning", warning)
    return data


def _saved_path(data: bytes, folder: str) -> str:
    return os.path.join(folder, f"{hashlib.sha256(data).hexdigest()}.bc")


def _save(data: bytes, folder: str) -> str:
    """The file also tells a later step that this module needs no more work."""
    path = _saved_path(data, folder)
    files.write(path, data)
    return path
