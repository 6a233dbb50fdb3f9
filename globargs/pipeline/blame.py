"""Telling our own faults from those of the input.

The readers do not check each operand, so an id of the wrong kind shows as a failed lookup, just as
a bug would. Only then is the input examined, to see which of the two it was.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from globargs.support.errors import Bug, Error


@contextmanager
def blaming(spirv: bytes | None) -> Iterator[None]:
    """`spirv` is the input, unless that is LLVM IR, which LLVM itself has checked."""
    try:
        yield
    except (MemoryError, OSError):
        raise
    except Exception as error:
        if isinstance(error, Error) and not isinstance(error, Bug):
            raise
        if spirv is not None:
            from globargs.spirv.binary.verify import verify

            verify(spirv)
        if isinstance(error, Bug):
            raise
        raise Bug.of(error) from error
