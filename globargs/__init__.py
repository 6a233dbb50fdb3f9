"""Make HIP and OpenCL code run on rusticl.

The public interface is the names in `__all__`, here and in `globargs.runtime`. Every other module
is private.
"""

from globargs._version import VERSION as __version__
from globargs.support.errors import Error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from globargs.pipeline.api import Result, lower
else:

    def __getattr__(name):
        """`globargs run` needs none of the pipeline, and is in the way of a program's start."""
        if name not in __all__:
            raise AttributeError(f"module 'globargs' has no attribute {name!r}")
        from globargs.pipeline import api

        return getattr(api, name)

    def __dir__():
        return sorted({*globals(), *__all__})


__all__ = ["Error", "Result", "__version__", "lower"]
