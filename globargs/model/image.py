"""Building and reading initial values, without ever holding a long run of zeros."""

from bisect import bisect_right

from globargs.model.facts import Image, Relocation

# A shorter gap costs less as bytes than as a new run, in the manifest and in copy commands.
_GAP = 64
_ZERO_GAP = bytes(_GAP)
_ZERO_PAGE = bytes(4096)

MAX_NULLS = 1 << 20
TOO_MANY_NULLS = "more than a million null local or private pointers"


class ImageBuilder:
    """Collects the pieces of one initialiser, in any order. Pieces must not overlap."""

    def __init__(self) -> None:
        self._pieces: list[tuple[int, bytes]] = []
        self._relocations: list[Relocation] = []
        self.nulls: list[int] = []

    def write(self, offset: int, data: bytes) -> None:
        self._pieces.append((offset, data))

    def relocate(self, offset: int, target: str, addend: int) -> None:
        self._relocations.append(Relocation(offset, target, addend))

    def include(self, offset: int, image: Image) -> None:
        for start, data in image.runs:
            self.write(offset + start, data)
        for field, target, addend in image.relocations:
            self.relocate(offset + field, target, addend)
        self.nulls += (offset + field for field in image.nulls)

    def finish(self) -> Image:
        """The image, whose runs depend only on the value and not on how it was cut up."""
        joined: list[tuple[int, bytearray]] = []
        end = -_GAP
        for offset, data in sorted(self._pieces):
            if offset - end >= _GAP:
                joined.append((offset, bytearray()))
            else:
                joined[-1][1].extend(bytes(offset - end))
            joined[-1][1].extend(data)
            end = offset + len(data)
        runs = [run for offset, data in joined for run in _nonzero_runs(offset, bytes(data))]
        return Image(tuple(runs), tuple(sorted(self._relocations)), tuple(sorted(self.nulls)))


def _nonzero_runs(offset: int, data: bytes) -> list[tuple[int, bytes]]:
    runs = []
    position = 0
    while position < len(data):
        window = data[position : position + len(_ZERO_PAGE)]
        if window == _ZERO_PAGE or not (rest := window.lstrip(b"\0")):
            position += len(window)
            continue
        start = position + len(window) - len(rest)
        position = data.find(_ZERO_GAP, start)
        if position < 0:
            position = len(data)
        runs.append((offset + start, data[start:position].rstrip(b"\0")))
    return runs


def read(image: Image, offset: int, size: int) -> bytes:
    """The bytes of a range, with zeros where a relocation goes."""
    result = bytearray(size)
    for start, data in image.runs:
        low, high = max(start, offset), min(start + len(data), offset + size)
        if low < high:
            result[low - offset : high - offset] = data[low - start : high - start]
    return bytes(result)


def with_nulls_as(image: Image, null: bytes) -> Image:
    """The same value, for a driver whose null local and private pointers have these bytes."""
    builder = ImageBuilder()
    runs = [(start, bytearray(data)) for start, data in image.runs]
    for offset in image.nulls:
        start, data = runs[bisect_right(runs, (offset + 1,)) - 1] if runs else (0, bytearray())
        # A run neither starts nor ends with a zero, so a null is wholly in it or outside it.
        if start <= offset < start + len(data):
            data[offset - start : offset - start + len(null)] = null
        else:
            builder.write(offset, null)
    builder.include(0, Image(tuple((s, bytes(data)) for s, data in runs), image.relocations))
    return builder.finish()
