"""What `Kernel.snapshot` returns."""

from typing import NamedTuple

from globargs.pipeline import report
from globargs.support import names


class Argument(NamedTuple):
    """A pointer's value is an int, and any other is bytes."""

    label: int | str
    """The index of a user's argument, or the name of an implicit one."""
    bound: int | bytes | None
    """None for an ordinary buffer, whose address the host cannot know."""
    received: int | bytes | None
    """None if the kernel recorded nothing."""
    differs: bool


class Snapshot(NamedTuple):
    kernel: str
    ran: bool
    arguments: tuple[Argument, ...]

    @property
    def differences(self) -> tuple[Argument, ...]:
        return tuple(argument for argument in self.arguments if argument.differs)

    def __str__(self) -> str:
        rows = (
            (
                label if isinstance(label, int) else names.demangle(label),
                _shown(bound, "a buffer"),
                _shown(received, "nothing"),
                "DIFFERS" if differs else "",
            )
            for label, bound, received, differs in self.arguments
        )
        title = f"Arguments of {names.show(self.kernel)}"
        title += ":" if self.ran else ", which recorded nothing:"
        return f"{title}\n{report.table(('Argument', 'Host bound', 'Device received', ''), rows)}"


def _shown(value: int | bytes | None, absent: str) -> str:
    if value is None:
        return absent
    return f"{value:#x}" if isinstance(value, int) else value.hex(" ", -4)
