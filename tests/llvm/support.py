"""The data files in cases/. Each is LLVM IR, lowered with --all. Its comments say what to expect:

VERSIONS: NUMBERS  the LLVM versions to try it with
KEPT: TEXT         one warning, in order; there are no others
ARGUMENTS: NAMES   the implicit arguments of the kernel k
RUN: NUMBERS       what one more launch of k leaves in its buffer of 64-bit integers
CHECK...           filecheck directives for the output
"""

import re
from pathlib import Path

from tests.support import tools

PATHS = sorted(Path(__file__).with_name("cases").glob("*.ll"))
TARGET = """
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512"
target triple = "spirv64"
"""


def says(path, directive):
    return re.findall(rf"^; {directive}: ?(.*)$", path.read_text(), re.MULTILINE)


def versions(path):
    return [int(version) for version in says(path, "VERSIONS")[0].split()]


def assemble(text, llvm=19):
    return tools.llvm_as(TARGET + text, llvm=llvm)
