"""The `globargs` command. Each subcommand imports what it needs, to keep start-up short."""

import contextlib
import gc
import os
import sys
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any, Final, NoReturn

from globargs.pipeline import api, report
from globargs.support import files, names
from globargs.support.errors import Error

_FORMATS: Final = ("bc", "ll", "spv", "spvasm")
_INTERRUPTED, _PIPE_CLOSED = 130, 141


class _Diagnostics:
    """Compiler-style messages about whichever file is being worked on."""

    subject = "globargs"

    def about(self, path: str, stream: str) -> None:
        self.subject = stream if path == files.STANDARD_STREAM else names.printable(path)

    def say(self, severity: str, message: object) -> None:
        print(f"{self.subject}: {severity}: {message}", file=sys.stderr)


def script() -> NoReturn:
    """The whole process. A big module is millions of objects with no cycles worth collecting."""
    gc.disable()
    status = main()
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with contextlib.suppress(OSError):
            stream.flush()
    os._exit(status)


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    diagnostics = _Diagnostics()
    try:
        if words[:1] in (["wrap"], ["run"]) and words[1:2] not in (["-h"], ["--help"]):
            return _launch(words[0], words[1:])
        options = _plain_lower(words) or _parse(words)
        _COMMANDS[options.command](options, diagnostics)
    except Error as error:
        diagnostics.say("error", error)
        return 1
    except MemoryError:
        diagnostics.say("error", "there is not enough memory to handle it; free some or split it")
        return 1
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        return _PIPE_CLOSED
    return 0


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
    unset = dict.fromkeys(("max_arg_bytes", "abi", "llvm_version"))
    off = dict.fromkeys(("pack", "snap", "strict", "strip_debug", "validate"), False)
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


def _launch(command: str, child: list[str]) -> int:
    """Every word after the program's name is the program's own, so argparse never sees them."""
    if child[:1] == ["--"]:
        del child[0]
    if not child or child[0].startswith("-"):
        from globargs.cli import arguments

        arguments.parser().error(
            f"{command} needs a program to run: globargs {command} PROGRAM ..."
        )
    if command == "wrap":
        from globargs.wrap import launcher as wrap

        return wrap.launch(child)
    from globargs.runtime import layer

    return layer.run(child)


def _read(options: SimpleNamespace, diagnostics: _Diagnostics) -> bytes:
    diagnostics.about(options.input, "<stdin>")
    return files.read(options.input)


def _planning(options: SimpleNamespace) -> dict[str, Any]:
    shared = ("keep", "pack", "max_arg_bytes", "snap", "abi", "llvm_version")
    return {"convert_all": options.all, **{name: getattr(options, name) for name in shared}}


def _lower(options: SimpleNamespace, diagnostics: _Diagnostics) -> None:
    suffix = os.path.splitext(options.output or "")[1][1:].lower()
    result = api.lower(
        _read(options, diagnostics),
        **_planning(options),
        strict=options.strict,
        strip_debug=options.strip_debug,
        output_format=next((name for name in _FORMATS if name == suffix), None),
        validate=options.validate,
    )
    for warning in result.warnings:
        diagnostics.say("warning", warning)
    output = options.output or _default_output(options.input)
    diagnostics.about(output, "<stdout>")
    files.write(output, result.module)


def _default_output(path: str) -> str:
    stem, suffix = os.path.splitext(path)
    return path if path == files.STANDARD_STREAM else f"{stem}.lowered{suffix}"


def _inspect(options: SimpleNamespace, diagnostics: _Diagnostics) -> None:
    described = api.lower(_read(options, diagnostics), **_planning(options)).report
    _print(described if options.json else report.as_text(described), diagnostics)


def _doctor(options: SimpleNamespace, diagnostics: _Diagnostics) -> None:
    from globargs.cli import doctor

    _print(doctor.examine(), diagnostics)


def _stats(options: SimpleNamespace, diagnostics: _Diagnostics) -> None:
    from globargs.runtime import stats

    measured = stats.measure(_read(options, diagnostics), options.gpu)
    _print(measured if options.json else stats.as_text(measured), diagnostics)


def _print(content: object, diagnostics: _Diagnostics) -> None:
    import json

    text = content if isinstance(content, str) else json.dumps(content, indent=2)
    diagnostics.about(files.STANDARD_STREAM, "<stdout>")
    files.write(files.STANDARD_STREAM, f"{text}\n".encode(errors="backslashreplace"))


_COMMANDS: dict[str, Callable[[SimpleNamespace, _Diagnostics], None]] = {
    "lower": _lower,
    "inspect": _inspect,
    "doctor": _doctor,
    "stats": _stats,
}
