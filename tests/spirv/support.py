"""The data files in cases/, and ways to change and run a module.

A case is SPIR-V assembly, lowered with --all. Its comments say what to expect:

    INCLUDE: NAME     stands for the text of NAME.inc
    INVALID INPUT     spirv-val refuses the input; without this it must accept it
    NEVER VALID       spirv-val cannot judge it, before or after
    ERROR: TEXT       lowering fails with this message
    KEPT: TEXT        one warning, in order; there are no others
    ARGUMENTS: NAMES  the implicit arguments of the kernel k
    GLOBAL: NAME SIZE ALIGN, then its first bytes in hex and relocations as OFFSET=TARGET+ADDEND
    RUN: NUMBERS      what one more launch of k leaves in its buffer
    PRINTS: TEXT      a line that it prints
    CHECK...          filecheck directives for the disassembled output
"""

import array
import re
from pathlib import Path

from tests.support import tools

FOLDER = Path(__file__).with_name("cases")
NAMES = sorted(path.stem for path in FOLDER.glob("*.spvasm"))


def expand(text):
    return re.sub(r"; INCLUDE: (\w+)\n", lambda m: (FOLDER / f"{m[1]}.inc").read_text(), text)


class Case:
    def __init__(self, name):
        self.path = FOLDER / f"{name}.spvasm"
        self.text = expand(self.path.read_text())

    def says(self, directive):
        return re.findall(rf"^; {directive}\b:? ?(.*)$", self.text, re.MULTILINE)

    def assemble(self, version=None):
        return tools.spirv_as(self.text, version=version or (self.says("Version") or ["1.2"])[0])

    def expected_launches(self):
        return [list(map(int, line.split())) for line in self.says("RUN")]


def with_directive(directive):
    return [name for name in NAMES if Case(name).says(directive)]


def module(declarations, body="", functions="", notes=""):
    """A module round the kernel k, with the types that the cases share."""
    parts = ["; INCLUDE: heading", "OpMemoryModel Physical64 OpenCL", 'OpEntryPoint Kernel %k "k"']
    parts += [notes, "; INCLUDE: types", declarations, functions, "; INCLUDE: begin", body]
    return tools.spirv_as(expand("\n".join([*parts, "OpReturn", "OpFunctionEnd"])))


def swap_bytes(data):
    words = array.array("I", data)
    words.byteswap()
    return words.tobytes()


def launch(queue, kernel, count, *more, dtype="int32"):
    """The first `count` numbers in the buffer that is the kernel's first argument."""
    import numpy
    import pyopencl

    result = numpy.zeros(count, dtype)
    flags = pyopencl.mem_flags.COPY_HOST_PTR
    buffer = pyopencl.Buffer(queue.context, flags, hostbuf=result)
    kernel(queue, (1,), None, buffer, *more)
    pyopencl.enqueue_copy(queue, result, buffer)
    return result.tolist()
