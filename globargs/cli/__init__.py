"""The `globargs` command. Each command is a file here, imported only when it runs."""

import gc
import os
import sys
from importlib import import_module
from types import SimpleNamespace

from globargs.cli.console import Console
from globargs.support.errors import Bug, Error

_INTERNAL_ERROR, _INTERRUPTED, _PIPE_CLOSED = 70, 130, 141


def script() -> None:
    """The whole process. A big module is millions of objects with no cycles worth collecting."""
    gc.disable()
    status = main()
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:  # noqa: SIM105
            stream.flush()
        except OSError:
            pass  # Its reader has gone, and the status says what there is to say.
    os._exit(status)


def main(argv: list[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    console = Console()
    try:
        options = _launcher(words) or _plain_lower(words) or _parse(words)
        status: int = import_module(f"globargs.cli.{options.command}").main(options, console)
    except Error as error:
        console.say("error", error)
        return _INTERNAL_ERROR if isinstance(error, Bug) else 1
    except MemoryError:
        console.say("error", "there is not enough memory to handle it; free some or split it")
        return 1
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        return _PIPE_CLOSED
    except OSError as error:
        console.say("error", Error.of_system(error))
        return 1
    except Exception as error:
        console.say("error", Bug.of(error))
        return _INTERNAL_ERROR
    return status


def _launcher(words: list[str]) -> SimpleNamespace | None:
    """Every word after the program's name is the program's own, so argparse never sees them."""
    if words[:1] not in (["wrap"], ["run"]) or words[1:2] in (["-h"], ["--help"]):
        return None
    command, child = words[0], words[2:] if words[1:2] == ["--"] else words[1:]
    if not child or child[0].startswith("-"):
        from globargs.cli import arguments

        arguments.parser().error(
            f"{command} needs a program to run: globargs {command} PROGRAM ..."
        )
    return SimpleNamespace(command=command, child=child)


def _plain_lower(words: list[str]) -> SimpleNamespace | None:
    """What a build runs for every file. argparse would add an eighth to a small module's time."""
    command, *rest = words or [""]
    output = None
    if "-o" in rest[:-1]:
        position = rest.index("-o")
        _, output = rest.pop(position), rest.pop(position)
    paths = [word for word in rest if word != "--all"]
    if command != "lower" or len(paths) != 1 or "-" in (paths[0][:1], (output or "")[:1]):
        return None
    sizes = ("max_arg_bytes", "stack_size", "heap_size")
    unset = dict.fromkeys((*sizes, "abi", "llvm_version", "target"))
    off = dict.fromkeys(("pack", "snap", "strict", "strip_debug", "validate", "verbose"), False)
    given: dict[str, object] = {
        "input": paths[0],
        "output": output,
        "all": "--all" in words,
        "keep": [],
    }
    return SimpleNamespace(command="lower", **given, **unset, **off)


def _parse(words: list[str]) -> SimpleNamespace:
    from globargs.cli import arguments

    return arguments.parser(*words[:1]).parse_args(words, SimpleNamespace())
