"""A `*` in printf's format, against the C library's own printf."""

import ctypes
import math

import numpy
import pytest

import globargs
from tests.spirv import kernels
from tests.support import tools

# Short, since on radeonsi a launch that prints much leaves some of it for the next.
CALLS = """
    printf("[%*d|%.*f|%s]\\n", n, 7, n, 3.14159, "word");
    printf("[%*.*e|%-*x|%0*.*d|100%%]\\n", -12, 2, 1234.5, 4, 255, 6, -1, -42);
    printf("[%*s|%-*.*s|%.*s]\\n", n % 8, "ab", n % 8, n / 2, text + 3, 2, "constant");
"""


def on_host(number):
    buffer, lines = ctypes.create_string_buffer(200), []
    pi, large = ctypes.c_double(3.14159), ctypes.c_double(1234.5)
    short = int(math.fmod(number, 8))
    for arguments in [
        (b"[%*d|%.*f|%s]", number, 7, number, pi, b"word"),
        (b"[%*.*e|%-*x|%0*.*d|100%%]", -12, 2, large, 4, 255, 6, -1, -42),
        (b"[%*s|%-*.*s|%.*s]", short, b"ab", short, int(number / 2), b"puted", 2, b"constant"),
    ]:
        ctypes.CDLL(None).snprintf(buffer, len(buffer), *arguments)
        lines.append(buffer.value.decode())
    return lines


@pytest.mark.drivers("llvmpipe")
def test_widths_and_precisions_from_arguments(queue, capfd):
    module = tools.compile_hip(f"KERNEL k(const char *text, int n) {{ {CALLS} }}")
    kernel, text = kernels.build(queue, module), numpy.frombuffer(b"computed\0", "u1").copy()

    def printed(number):
        kernels.launch(queue, kernel, (1,), text, numpy.int32(number))
        queue.finish()
        ctypes.CDLL(None).fflush(None)
        return capfd.readouterr().out.splitlines()

    for number in 0, 3, 15, -5, 40, -40:
        assert printed(number) == on_host(number)
    assert "a computed width or precision is above 40" in printed(41)[0]


def test_two_computed_stars_for_one_number_are_refused():
    module = tools.compile_hip('KERNEL k(int n) { printf("%*.*f", n, n, 1.0); }')
    with pytest.raises(globargs.Error, match=r"'k' calls printf with both numbers of a `%\*\.\*`"):
        globargs.lower(module, target="rusticl")
