"""Writing new instructions, with typed pointers or opaque ones."""

from globargs.llvm.types import GLOBAL


class Dialect:
    """How one module spells its pointers."""

    def __init__(self, typed_pointers: bool, pointer_size: int) -> None:
        self.typed_pointers = typed_pointers
        self.address_type = f"i{8 * pointer_size}"
        self.pointer_size = pointer_size
        self.bytes_pointer = self.pointer("i8")
        """The type of every implicit argument."""

    def pointer(self, pointee: str, space: int = GLOBAL) -> str:
        qualifier = f" addrspace({space})" if space else ""
        return f"{pointee}{qualifier}*" if self.typed_pointers else f"ptr{qualifier}"


class Builder:
    """Collects instructions, and names their results."""

    def __init__(self, dialect: Dialect, prefix: str) -> None:
        self.dialect = dialect
        self.lines: list[str] = []
        self._prefix = prefix
        self._count = 0

    def fresh(self) -> str:
        self._count += 1
        return f"{self._prefix}{self._count}"

    def do(self, instruction: str) -> None:
        self.lines.append(f"  {instruction}")

    def value(self, instruction: str) -> str:
        name = self.fresh()
        self.lines.append(f"  {name} = {instruction}")
        return name

    def take(self) -> str:
        """The lines since this was last called."""
        text, self.lines = "\n".join(self.lines), []
        return text

    def offset(self, base: str, offset: int, pointee: str = "i8") -> str:
        """A global-space pointer to `pointee`, `offset` bytes past the byte pointer `base`."""
        source, target = self.dialect.bytes_pointer, self.dialect.pointer(pointee)
        if offset:
            index = f"{self.dialect.address_type} {offset}"
            base = self.value(f"getelementptr inbounds i8, {source} {base}, {index}")
        return base if source == target else self.value(f"bitcast {source} {base} to {target}")
