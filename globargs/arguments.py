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


def _add_planning(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("input", metavar="IN", help="LLVM IR, SPIR-V or an offload bundle; - is standard input")
    add("--all", action="store_true", help="convert cross-referenced and address-taken globals too")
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


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="globargs",
        formatter_class=_formatter,
        description="Turn program-scope globals into kernel arguments, "
        "so that HIP and OpenCL code runs on drivers that lack them, such as rusticl.",
    )
    top.add_argument("--version", action="version", version=f"globargs {VERSION}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND", prog="globargs")

    def command(name: str, summary: str, usage: str | None = None) -> argparse.ArgumentParser:
        description = f"{summary[0].upper()}{summary[1:]}."
        return commands.add_parser(
            name, help=summary, description=description, usage=usage, formatter_class=_formatter
        )

    lower = command("lower", "rewrite a module")
    _add_planning(lower)
    lower.add_argument(
        "-o",
        "--output",
        metavar="OUT",
        help="its suffix picks the format; - is standard output (default: IN.lowered.SUFFIX)",
    )
    lower.add_argument("--strict", action="store_true", help="fail if any global stays")
    lower.add_argument(
        "--strip-debug", action="store_true", help="drop debug info, as rusticl needs"
    )
    lower.add_argument("--validate", action="store_true", help="check the output with spirv-val")

    inspect = command("inspect", "show what lower would do, or a lowered module's tables")
    _add_planning(inspect)
    inspect.add_argument("--json", action="store_true", help="print JSON")

    command("doctor", "show devices and tools, and what to install")
    command("wrap", "run a HIP compiler, lowering its device code", "%(prog)s COMPILER [ARG ...]")
    command("run", "run a program with globals added to its driver", "%(prog)s PROGRAM [ARG ...]")

    stats = command("stats", "show registers, spills and code size from the AMD compiler")
    stats.add_argument("input", metavar="IN", help="a module, lowered or not; - is standard input")
    stats.add_argument(
        "--gpu", metavar="CHIP", help="compile for this chip on Mesa's shim: navi21..."
    )
    stats.add_argument("--json", action="store_true", help="print JSON")
    return top
