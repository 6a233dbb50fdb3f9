"""A command's input, output and messages."""

from globargs.support.errors import say


class Console:
    """Messages are a compiler's, about whichever file is being worked on."""

    def __init__(self, subject: str = "globargs") -> None:
        self._subject = subject

    def say(self, severity: str, message: object) -> None:
        say(f"{self._subject}: {severity}: {message}")

    def read(self, path: str) -> bytes:
        from globargs.support import files, names

        self._subject = "<stdin>" if path == files.STANDARD_STREAM else names.printable(path)
        return files.read(path)

    def write(self, path: str, data: bytes) -> None:
        from globargs.support import files, names

        self._subject = "<stdout>" if path == files.STANDARD_STREAM else names.printable(path)
        files.write(path, data)

    def print(self, content: object) -> None:
        """Text as it is, and anything else as JSON."""
        import json

        text = content if isinstance(content, str) else json.dumps(content, indent=2)
        self.write("-", f"{text}\n".encode(errors="backslashreplace"))
