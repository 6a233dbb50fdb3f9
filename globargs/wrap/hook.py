"""What runs in place of the tools of a compiler's device step, under `globargs wrap`."""

import os
import subprocess
import sys
from collections.abc import Sequence

from globargs.support import files, tools
from globargs.support.errors import Bug, Error
from globargs.wrap import workspace

_PASSES = "hip-post-link-passes"


def main() -> int:
    tool, *arguments = sys.argv[1:]
    try:
        command = [_real(tool), *arguments]
        if tool == "opt" and any(_PASSES in argument for argument in arguments):
            return _around_passes(command)
        if tool.startswith("llvm-spirv") and _bitcode_argument(command) and "-o" in command[:-1]:
            return _instead_of_translator(command)
        return _status(command)
    except KeyboardInterrupt:
        return 130
    except Error as error:
        workspace.say("error", error)
    except OSError as error:
        workspace.say("error", Error.of_system(error))
    except Exception as error:
        workspace.say("error", Bug.of(error))
    return 1


def _status(command: Sequence[str]) -> int:
    status = subprocess.run(command).returncode
    return status if status >= 0 else 128 - status


def _real(tool: str) -> str:
    """The program that the compiler, our parent, would have run if we were not in its way."""
    folder = os.environ[workspace.FOLDER_VARIABLE]
    others = [p for p in os.environ.get("COMPILER_PATH", "").split(os.pathsep) if p != folder]
    os.environ["COMPILER_PATH"] = os.pathsep.join(others)
    compiler = os.path.realpath(f"/proc/{os.getppid()}/exe")
    for name in dict.fromkeys([tool, tool.rstrip("0123456789").removesuffix("-")]):
        try:
            path = os.fsdecode(tools.run((compiler, f"-print-prog-name={name}"))[0]).strip()
        except tools.ToolFailure:
            break  # It is not clang, so PATH decides.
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


def _around_passes(command: list[str]) -> int:
    from globargs.wrap import steps

    position = _bitcode_argument(command)
    if position is None or "-o" not in command[:-1]:
        raise Error("the compiler ran opt in an unfamiliar way", "report this with its -### output")
    original = files.read(command[position])
    prepared, source = steps.before_passes(original)
    if prepared is not original:
        command[position] = workspace.save(prepared)
    if status := _status(command):
        return status
    output = command[command.index("-o") + 1]
    files.write(output, steps.after_passes(files.read(output), source))
    return 0


def _instead_of_translator(command: list[str]) -> int:
    from globargs.llvm import toolchain
    from globargs.wrap import steps

    bitcode = files.read(command.pop(_bitcode_argument(command) or 0))
    position = command.index("-o")
    _, output = command.pop(position), command.pop(position)
    # Stock clang allows every extension, and so gets untyped pointers.
    command = [word for word in command if word != "--spirv-ext=+all"]
    module = toolchain.run_translator(command, steps.before_translation(bitcode))
    files.write(output, steps.finish(module))
    return 0
