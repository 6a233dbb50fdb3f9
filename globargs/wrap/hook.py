"""What runs in place of the tools of a compiler's device step, under `globargs wrap`."""

import os
import re
import subprocess
from collections.abc import Sequence

from globargs.support import files
from globargs.support.errors import Bug, Error
from globargs.wrap import workspace

_PASSES = "hip-post-link-passes"
_HEADER_BYTES = 4096


def stand_in(compiler: int, tool: str, *arguments: str) -> int:
    """`compiler` is the process that wants the tool run. Returns the status to give it."""
    try:
        command = [_real(tool, compiler), *arguments]
        if tool == "opt" and any(_PASSES in argument for argument in arguments):
            return _around_passes(command)
        if tool.startswith("llvm-spirv") and _bitcode_argument(command) and "-o" in command[:-1]:
            return _instead_of_translator(command)
        if tool == workspace.BUNDLER:
            return _status(_with_finished_inputs(command))
        if tool == workspace.LINKER_WRAPPER:
            return _status(_through_loader(command))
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


def _real(tool: str, compiler: int) -> str:
    """The program that the compiler would have run if we were not in its way."""
    beside = os.path.dirname(os.path.realpath(f"/proc/{compiler}/exe"))
    listed = [*os.environ.get("COMPILER_PATH", "").split(os.pathsep), beside, *os.get_exec_path()]
    folders = [folder for folder in listed if folder not in ("", workspace.folder())]
    for name in tool, tool.rstrip("0123456789").removesuffix("-"):
        for path in (os.path.join(folder, name) for folder in folders):
            if os.path.isfile(path) and os.access(path, os.X_OK):
                return path
    raise Error(f"the compiler needs {tool}, which is neither beside it nor on PATH", "install it")


def _with_finished_inputs(command: list[str]) -> list[str]:
    """LLVM's own back end runs inside clang, so the bundler is the first to be shown its SPIR-V."""

    def finished(path: str) -> str:
        module = files.read(path) if os.path.isfile(path) else b""
        if not module.startswith(workspace.SPIRV_MAGIC) or workspace.is_done(module):
            return path
        from globargs.wrap import steps

        return workspace.save(steps.finish_unseen(module))

    for position, word in enumerate(command):
        option, _, paths = word.partition("=")
        if option.lstrip("-") == "input":
            command[position] = f"{option}={finished(paths)}"
        elif option.lstrip("-") == "inputs":
            command[position] = f"{option}={','.join(map(finished, paths.split(',')))}"
    return command


def _through_loader(command: list[str]) -> list[str]:
    """The linker wrapper takes the bundler from beside its own executable, or else from PATH.

    When the dynamic loader starts it, its executable seems to be that loader.
    """
    with open(command[0], "rb") as file:
        loader = re.search(rb"/[^\0\n]*/ld-[^\0/\n]*\.so[.\d]*(?=\0)", file.read(_HEADER_BYTES))
    home = os.path.dirname(os.path.realpath(command[0]))
    os.environ["PATH"] = os.pathsep.join([workspace.folder(), home, *os.get_exec_path()])
    return [os.fsdecode(loader[0]), *command] if loader else command


def _bitcode_argument(command: Sequence[str]) -> int | None:
    for position, argument in enumerate(command[1:], 1):
        if command[position - 1] != "-o" and os.path.isfile(argument):
            with open(argument, "rb") as file:
                if file.read(2) == b"BC":
                    return position
    return None


def _around_passes(command: list[str]) -> int:
    from globargs.llvm import toolchain

    position = _bitcode_argument(command)
    if position is None or "-o" not in command[:-1]:
        raise Error("the compiler ran opt in an unfamiliar way", "report this with its -### output")
    # Ahead of the slow import, so that llvm-dis works meanwhile.
    original = toolchain.ReadAhead(files.read(command[position]))
    from globargs.wrap import steps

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
    remedy = "avoid that in device code, or use the LLVM that chipStar has patched"
    module = toolchain.run_translator(command, steps.before_translation(bitcode), remedy=remedy)
    files.write(output, steps.finish(module))
    return 0
