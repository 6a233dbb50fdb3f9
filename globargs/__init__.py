"""Turn program-scope globals into kernel arguments.

The public interface is the names in `__all__`, here and in `globargs.runtime`. Every other module
is private.
"""

from globargs._version import VERSION as __version__
from globargs.pipeline.api import Result, lower
from globargs.support.errors import Error

__all__ = ["Error", "Result", "__version__", "lower"]
