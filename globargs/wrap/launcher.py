"""`globargs wrap`: running a compiler with our hook in place of the tools of its device step."""

import contextlib
import os
import shlex
import tempfile
from collections.abc import Iterable, Iterator, Sequence

from globargs.support import names, tools
from globargs.support.errors import Error
from globargs.wrap import headers, managed, outputs, process, relay, standby, workspace

# Clang prefers a translator named for its version, wherever it finds one.
_HOOKED = (
    "opt",
    "llvm-spirv",
    *(f"llvm-spirv-{version}" for version in range(15, 40)),
    workspace.BUNDLER,
    workspace.LINKER_WRAPPER,
)
_OTHER_FOLDER = "set TMPDIR to another folder"


def launch(command: Sequence[str]) -> int:
    """Returns the compiler's status."""
    is_nested = workspace.FOLDER_VARIABLE in os.environ
    arguments = outputs.expand(command[1:])
    before = outputs.stamps(arguments)

    def written() -> list[str]:
        return [path for path, now in outputs.stamps(arguments).items() if now != before.get(path)]

    try:
        with contextlib.nullcontext() if is_nested else _hooked(arguments, before):
            status = process.run(command)
            for path in written() if status == 0 else ():
                with _removing_on_failure(path):
                    managed.complete(command, path)
                    if not is_nested:
                        _check(path, is_linked_later="-fgpu-rdc" in arguments)
            return status
    except process.Stopped as stopped:
        for path in written():
            os.unlink(path)
        return 128 + stopped.number


@contextlib.contextmanager
def _hooked(arguments: Sequence[str], existing: Iterable[str]) -> Iterator[None]:
    subject = ", ".join(outputs.sources(arguments) or existing or ["device code"])
    with tempfile.TemporaryDirectory(prefix="globargs-wrap-") as folder:
        _install_hook(folder)
        search = os.pathsep.join(filter(None, [folder, os.environ.get("COMPILER_PATH")]))
        os.environ["COMPILER_PATH"], os.environ[workspace.FOLDER_VARIABLE] = search, folder
        os.environ[workspace.SUBJECT_VARIABLE] = names.printable(subject)
        os.environ.update(headers.settings(arguments))
        # A build tool may give each compiler limits of its own, which the standby would lack.
        is_direct = outputs.sources(arguments) and relay.has_streams()
        with standby.running() if is_direct else contextlib.nullcontext():
            yield


@contextlib.contextmanager
def _removing_on_failure(path: str) -> Iterator[None]:
    """Left in place, it would look up to date to make."""
    try:
        yield
    except BaseException:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(path)
        raise


def _check(path: str, *, is_linked_later: bool) -> None:
    outputs.finish_if_bare(path)
    shortfalls = outputs.shortfalls(path, is_linked_later=is_linked_later)
    if any(each.is_unlowered for each in shortfalls):
        raise Error(
            f"removed {names.printable(path)}, which held device code that was not lowered "
            "because the hook was never reached for it",
            "compile every object with `globargs wrap`, ahead of any compiler cache; or build "
            "without wrap and use `globargs lower` or `globargs run`",
        )
    if repairs := sorted({name for each in shortfalls for name in each.repairs}):
        workspace.say(
            "warning",
            f"{names.printable(path)} holds device code that lacks this version's repairs "
            f"({', '.join(repairs)}); compile it again, or start the program with `globargs run`",
        )
    for obstacle in (obstacle for each in shortfalls for obstacle in each.obstacles):
        workspace.say("warning", f"{names.printable(path)}: {obstacle.cause}; {obstacle.remedy}")


def _install_hook(folder: str) -> None:
    if os.pathsep in folder:
        cause = f"the temporary folder {folder!r} holds a colon, so COMPILER_PATH cannot name it"
        raise Error(cause, _OTHER_FOLDER)
    if os.statvfs(folder).f_flag & os.ST_NOEXEC:
        cause = f"the temporary folder {os.path.dirname(folder)!r} is mounted noexec"
        raise Error(f"{cause}, so the compiler cannot run our hook from it", _OTHER_FOLDER)
    script = os.path.join(folder, "hook")
    python = shlex.join(tools.python_command("globargs.wrap.relay"))
    with open(script, "wb", opener=lambda path, flags: os.open(path, flags, 0o700)) as file:
        file.write(os.fsencode(f'#!/bin/sh\nexec {python} "${{0##*/}}" "$@"\n'))
    for name in _HOOKED:
        os.symlink("hook", os.path.join(folder, name))
