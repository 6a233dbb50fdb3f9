"""The device functions that the installed chipStar declares, read from clang's syntax tree."""

import functools
import re
import tempfile
from pathlib import Path
from typing import NamedTuple

from tests.support import hipcc, tools

HEADERS = "".join(
    f"#include <hip/hip_{name}.h>\n" for name in ("runtime", "fp16", "bf16", "complex")
)
# A declaration at file scope, or one level down in a namespace or an extern "C++", with its body.
_DECLARATION = re.compile(
    r"^(?P<nested>[| ] )?[|`]-FunctionDecl .*? (?P<name>\w+) "
    r"'(?P<result>[^'(\n]*)\((?P<parameters>[^'\n]*)\)[^'\n]*'.*\n"
    r"(?P<body>(?:(?(nested)[| ] )[| ] .*\n)*)",
    re.MULTILINE,
)
_IS_FOR_DEVICE = re.compile(r"CUDADeviceAttr .*>( Inherited)?\n")
_INTERNAL = ("__chip", "_chip", "__ocml", "__ockl", "__hip_get", "_hip_", "_cl_", "_Z")


class Function(NamedTuple):
    name: str
    result: str
    parameters: tuple

    def __str__(self):
        return f"{self.name}({', '.join(self.parameters)})"


@functools.cache
def functions():
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "headers.hip")
        source.write_text(HEADERS)
        flags = ("--cuda-device-only", "-fsyntax-only", "-fno-color-diagnostics", "-c")
        tree = tools.run(hipcc.HIPCC, *flags, "-Xclang", "-ast-dump", source).decode()
    found = {
        Function(match["name"], match["result"].strip(), _parameters(match["parameters"]))
        for match in _DECLARATION.finditer(tree)
        if _IS_FOR_DEVICE.search(match["body"]) and not match["name"].startswith(_INTERNAL)
    }
    return sorted(found)


def _parameters(text):
    """Only a pointer keeps its `const`, which tells an input from an output."""
    each = (part.strip() for part in text.split(",") if part.strip())
    return tuple(part if "*" in part else part.removeprefix("const ").strip(" &") for part in each)
