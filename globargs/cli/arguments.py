"""The command line's grammar."""

import argparse

from globargs._version import VERSION


def _formatter(prog: str) -> argparse.HelpFormatter:
    """Asking for the terminal's width would import shutil, and with it three compressors."""
    return argparse.HelpFormatter(prog, width=80)


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def _add_planning(command: argparse.ArgumentParser, inputs: str) -> None:
    add = command.add_argument
    add("input", metavar="IN", help=f"{inputs}; - is standard input")
    add("--all", action="store_true", help="convert cross-referenced and address-taken globals too")
    add(
        "--target",
        choices=("rusticl",),
        help="convert every global, make every repair that this driver needs, and check the result",
    )
    add("--keep", action="append", default=[], metavar="NAME", help="leave this global as it is")
    add("--pack", action="store_true", help="put every global behind one base pointer")
    add(
        "--max-arg-bytes",
        type=_positive,
        metavar="N",
        help="pack when a kernel's arguments would pass this size (default: 1024)",
    )
    add("--snap", action="store_true", help="make each kernel record the arguments it receives")
    add(
        "--abi",
        choices=("native", "chipstar"),
        help="the runtime that will load it (default: chipstar if chipStar made the module)",
    )
    add(
        "--llvm-version",
        type=_positive,
        metavar="N",
        help="read and write with this LLVM (default: the one that wrote the input)",
    )


def _add_lower(command: argparse.ArgumentParser) -> None:
    _add_planning(command, "LLVM IR, SPIR-V or an offload bundle")
    add = command.add_argument
    add(
        "-o",
        "--output",
        metavar="OUT",
        help="its suffix picks the format; - is standard output (default: IN.lowered.SUFFIX)",
    )
    add("-v", "--verbose", action="store_true", help="say what was converted, and where it went")
    add("--strict", action="store_true", help="fail if any global stays")
    add("--strip-debug", action="store_true", help="drop debug info, as rusticl needs")
    add("--stack-size", metavar="SIZE", help="with --target, each thread's stack (default: 2k)")
    add("--heap-size", metavar="SIZE", help="with --target, room for malloc and new (default: 8M)")
    add("--validate", action="store_true", help="check the output with spirv-val")


def _add_inspect(command: argparse.ArgumentParser) -> None:
    _add_planning(command, "a module, a bundle, an executable, a library, an object or an archive")
    command.add_argument("--json", action="store_true", help="print JSON")


def _add_doctor(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--test",
        nargs="?",
        const="",
        metavar="PATTERN",
        help="check the values that each device computes; PATTERN picks checks by name",
    )
    command.add_argument("--json", action="store_true", help="with --test, print JSON")


def _add_stats(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("input", metavar="IN", help="a module, lowered or not; - is standard input")
    add("--gpu", metavar="CHIP", help="compile for this chip on Mesa's DRM shim: navi21...")
    add("--json", action="store_true", help="print JSON")


def _add_wrap(command: argparse.ArgumentParser) -> None:
    command.usage = "%(prog)s COMPILER [ARG ...]"


def _add_run(command: argparse.ArgumentParser) -> None:
    command.usage = "%(prog)s PROGRAM [ARG ...]"


def _add_env(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--format",
        choices=("shell", "systemd", "plain"),
        default="shell",
        help="for a shell profile (the default), a unit file, or as bare NAME=VALUE lines",
    )


_COMMANDS = {
    "lower": ("rewrite a module", _add_lower),
    "inspect": ("show what a module or a binary holds, and whether it will run", _add_inspect),
    "doctor": ("show devices and tools, and what to install", _add_doctor),
    "wrap": ("run a HIP compiler, and repair its device code for rusticl", _add_wrap),
    "run": ("run a program, and repair its kernels as it loads them", _add_run),
    "env": ("print settings that leave `run` on for every program", _add_env),
    "stats": ("show registers, spills and code size from the AMD compiler", _add_stats),
}


def parser(first_word: str = "") -> argparse.ArgumentParser:
    """If `first_word` is a command, the others are left out, since each takes time to build."""
    top = argparse.ArgumentParser(
        prog="globargs",
        formatter_class=_formatter,
        description="Make HIP, SYCL and OpenCL programs run on rusticl, Mesa's OpenCL driver.",
    )
    top.add_argument("--version", action="version", version=f"globargs {VERSION}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND", prog="globargs")
    for name in [first_word] if first_word in _COMMANDS else _COMMANDS:
        summary, add_options = _COMMANDS[name]
        description = f"{summary[0].upper()}{summary[1:]}."
        command = commands.add_parser(
            name, help=summary, description=description, formatter_class=_formatter
        )
        add_options(command)
    return top
