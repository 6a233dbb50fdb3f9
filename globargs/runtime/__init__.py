"""Running modules with program-scope globals through pyopencl. See docs/runtime.md.

Names load on first use, so that `globargs run` pays for neither pyopencl nor numpy.
"""

from importlib import import_module

TYPE_CHECKING = False  # Importing `typing` would slow the start of `globargs run`.
if TYPE_CHECKING:
    from globargs.runtime.kernel import Kernel
    from globargs.runtime.native import addressable_buffer
    from globargs.runtime.program import Program
    from globargs.runtime.variables import Variable

__all__ = ["Kernel", "Program", "Variable", "addressable_buffer"]

_HOMES = {
    "Kernel": "kernel",
    "Program": "program",
    "Variable": "variables",
    "addressable_buffer": "native",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
