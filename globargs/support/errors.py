"""The exceptions that globargs raises: for input it cannot handle, and for its own faults."""

import sys


class Error(Exception):
    """A cause and a remedy. The command line adds the file's name."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    @classmethod
    def of_system(cls, error: OSError) -> "Error":
        """For trouble that has nothing to do with the input, such as a full disk."""
        place = f" on {error.filename!r}" if error.filename else ""
        remedy = "check the free space, the permissions and `ulimit -a`"
        return cls(f"the system reports '{error.strerror or error}'{place}", remedy)

    def __str__(self) -> str:
        return f"{self.cause}; {self.remedy}" if self.remedy else self.cause


class Bug(Error):
    """A fault in globargs itself."""

    @classmethod
    def of(cls, error: BaseException) -> "Bug":
        import os
        import traceback

        place = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{os.path.basename(place.filename)}:{place.lineno}"
        return cls.saying(f"{type(error).__name__}: {error!s:.200} at {where}")

    @classmethod
    def saying(cls, what: str) -> "Bug":
        cause = f"internal error in globargs ({what.encode('unicode_escape').decode()})"
        return cls(cause, "this is our fault, so please report it with the input")


def say(line: str) -> None:
    """On standard error. With that closed, `print` would turn to standard output."""
    if sys.stderr is not None:
        print(line, file=sys.stderr, flush=True)
