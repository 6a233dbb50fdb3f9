"""The one exception that globargs raises for input it cannot handle."""


class Error(Exception):
    """A cause and a remedy. The command line adds the file's name."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause}; {self.remedy}" if self.remedy else self.cause
