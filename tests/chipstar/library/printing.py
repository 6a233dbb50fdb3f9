"""`printf` with each conversion, length and flag. The host makes the same calls afterwards."""

import itertools

from tests.support import hipcc, tools

_INTEGERS = {"hh": "char", "h": "short", "": "int", "l": "long", "ll": "long long"}
_INTEGERS |= {"z": "size_t", "j": "long", "t": "long"}
_REALS = ("0.0", "-1.5f", "123456.789", "1e-300", "-__builtin_inf()", '__builtin_nan("")')


def calls():
    """A format and its arguments, for each line."""
    for (length, kind), letter in itertools.product(_INTEGERS.items(), "diuoxX"):
        yield f"%{length}{letter}", f"({kind})0xfedcba9876549281"
    for value, letter in itertools.product(_REALS, "fFeEgGaA"):
        yield f"%{letter}", value
    for flags in ("8", "-8", "+", " ", "08", "#", ".3", "+012.4", "-#9.0"):
        yield from ((f"%{flags}{letter}", "42") for letter in "dx")
        yield from ((f"%{flags}{letter}", "2.5") for letter in "feg")
    for flags, text in itertools.product(("", "8", "-8", ".2", "8.2"), ('"text"', '""', "word")):
        yield f"%{flags}s", text
    yield from [("%c", "'a'"), ("%3c", "'a'"), ("%-3c", "'a'"), ("%lf", "0.1"), ("%d%%", "5")]
    yield from [("%*d", "six, 1"), ("%.*f", "six, 0.1"), ("%*.*s", "six, 2, word")]
    yield from [("%p", "(void *)0x1234"), ("%%s %%%d", "1"), ("%s%c%s", 'word, 45, "end"')]
    yield from [("%s", "changed"), ("%s", '&"text"[2]'), ("%s", 'six > 5 ? "this" : "that"')]
    yield "%hhd %lld %f %hd %s %e", "(char)1, 2ll, 3.0f, (short)4, word, 5.0"


def _source():
    lines = (f'    printf("{n} [{text}]\\n", {rest});' for n, (text, rest) in enumerate(calls()))
    return "\n".join([
        "#include <hip/hip_runtime.h>\n#include <cstdio>",
        '__device__ char changed[] = "old";',
        "__host__ __device__ void print(int six) {",
        "    char word[] = {'s', 'i', char('x' + six - 6), 0};",
        "    changed[0] = word[2], changed[1] = 0;",
        *lines,
        "}",
        "__global__ void kernel(int six) { print(six); }",
        'int main() { kernel<<<1, 1>>>(6); hipDeviceSynchronize(); puts("host"); print(6); }',
    ])  # fmt: skip


def mistakes(folder):
    """The call, the device's line and the host's, wherever the two differ."""
    (folder / "print.hip").write_text(_source())
    compiler = [*hipcc.GLOBARGS, "wrap", hipcc.HIPCC, "-O2", "-w"]
    tools.run(*compiler, folder / "print.hip", "-o", folder / "print")
    printed = tools.run(*hipcc.command(folder / "print", under_run=True))
    device, host = (each.splitlines() for each in printed.split(b"host\n"))
    return [each for each in zip(calls(), device, host, strict=True) if each[1] != each[2]]
