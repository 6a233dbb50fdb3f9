"""What passes between the layer and its helper. build.c writes requests; entry.c reads entries.

A number is 64 bits, little-endian. A byte string starts with its length. Text that C reads ends
with a NUL.
"""

import hashlib
import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

from globargs.model import tables
from globargs.model.target import Target
from globargs.pipeline import targets
from globargs.support.errors import Error

_MAGIC = b"GLOBRUN1"


class Kind(IntEnum):
    """OpenCL's program binary types."""

    OBJECT = 1
    LIBRARY = 2
    EXECUTABLE = 4


class Origin(IntEnum):
    SOURCE = 0
    IL = 1
    BINARY = 2
    LINK = 3
    VARIANT = 4
    FOOTPRINTS = 5


class Verdict(IntEnum):
    FOR_DRIVER = 0
    FOR_LAYER = 1
    REFUSED = 2


class Memory(IntEnum):
    PLAIN_BUFFERS = 0
    ADDRESSED_BUFFERS = 1
    SVM = 2


class Reader:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._position = 0

    def __bool__(self) -> bool:
        return self._position < len(self._data)

    def _take(self, size: int) -> bytes:
        start, self._position = self._position, self._position + size
        if self._position > len(self._data):
            raise Error("a program binary is damaged", "build it again")
        return self._data[start : self._position]

    def number(self) -> int:
        return int.from_bytes(self._take(8), "little")

    def data(self) -> bytes:
        return self._take(self.number())

    def text(self) -> str:
        return os.fsdecode(self.data())

    def numbered(self) -> Iterator[tuple[int, bytes]]:
        """All that is left, as pairs."""
        while self:
            yield self.number(), self.data()


def pack(fields: Iterable[int | bytes]) -> bytes:
    parts = []
    for field in fields:
        number = len(field) if isinstance(field, bytes) else field
        parts.append((number % (1 << 64)).to_bytes(8, "little"))
        if isinstance(field, bytes):
            parts.append(field)
    return b"".join(parts)


def digest(data: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=32).digest()


class Device(NamedTuple):
    """What all the devices of one build have in common."""

    memory: Memory
    max_allocation: int
    buffer_alignment: int
    max_variable_size: int
    target: Target
    name: str
    """Of the first, whose compiler stands for all."""
    library: str
    """The driver's file."""
    extensions: Sequence[str]


class Request(NamedTuple):
    wanted: Kind
    origin: Origin
    device: Device
    inputs: Reader
    """Source, options and named headers; or IL and numbered constants; or objects."""
    identity: bytes = b""
    """That of globargs and its settings, which makes it a part of the cache's key."""


def read_request(data: bytes) -> Request:
    reader = Reader(data)
    identity = reader.data()
    wanted, origin = Kind(reader.number()), Origin(reader.number())
    devices = [_read_device(reader) for _ in range(reader.number())]
    columns = zip(*(device[:4] for device in devices), strict=True)
    memory, allocation, alignment, variable = map(min, columns)
    target = targets.common([device.target for device in devices])
    return Request(
        wanted,
        origin,
        Device(memory, allocation, alignment, variable, target, *devices[0][5:]),
        reader,
        identity,
    )


def _read_device(reader: Reader) -> Device:
    svm, addresses, pointer_size, arguments, allocation, alignment, variable, local, lanes = (
        reader.number() for _ in range(9)
    )
    platform, name, _version, extensions, library = (reader.text() for _ in range(5))
    target = targets.of_device(
        platform,
        name,
        pointer_size=pointer_size,
        max_arg_bytes=arguments,
        local_memory=local,
        extensions=extensions.split(),
        subgroup_size=lanes,
    )
    memory = Memory.SVM if svm else Memory.ADDRESSED_BUFFERS if addresses else Memory.PLAIN_BUFFERS
    return Device(
        memory, allocation, alignment, variable, target, name, library, extensions.split()
    )


class Run(NamedTuple):
    """Initial bytes. Each relocation is an offset in them, an allocation's index and an addend."""

    offset: int
    data: bytearray
    relocations: list[tuple[int, int, int]]


class Allocation(NamedTuple):
    size: int
    align: int
    runs: Sequence[Run]


class Answer(NamedTuple):
    verdict: Verdict
    module: bytes = b""
    """The lowered SPIR-V of an executable, or the packed units of an object or a library."""
    log: str = ""
    files: Mapping[str, bytes] | None = None
    """What must hold for the answer to be used again: each file's `digest`, or b"" for no such
    file. None keeps the answer out of the cache."""
    total_size: int = 0
    stable_addresses: bool = False
    allocations: Sequence[Allocation] = ()
    arguments: Mapping[str, Sequence[tuple[int, int]]] = {}
    """By kernel, the allocation and the offset to bind to each implicit argument."""
    notice: str = ""
    """For standard error, since chipStar hides build logs."""
    constructor: bytes = b""
    """A module whose one kernel is to run once the storage has its initial bytes."""
    attributes: Mapping[str, str] = {}
    """By kernel, for a program made from source."""
    variables: Mapping[str, tuple[int, int, int]] = {}
    """By a name that the host may use, a global's allocation, offset and size."""
    subgroup_sizes: Mapping[str, int] = {}
    """By kernel, the one that it requires."""
    printing: Collection[str] = ()
    """The kernels that need a clean buffer for `printf`."""
    original: bytes = b""
    """An executable's SPIR-V before its repairs, from which a later release can start again."""


def write_entry(key: bytes, request: Request, answer: Answer) -> bytes:
    files = (answer.files or {}).items()
    fields: list[int | bytes] = [
        answer.verdict,
        request.wanted,
        request.device.memory,
        request.device.target.pointer_size or 0,
        answer.total_size,
        answer.stable_addresses,
        answer.log.encode("utf-8", "replace") + b"\0",
        b"".join(pack([os.fsencode(path) + b"\0", wanted]) for path, wanted in files),
        answer.module,
        len(answer.allocations),
    ]
    for size, align, runs in answer.allocations:
        packed = (pack([at, bytes(data), b"".join(map(pack, fixes))]) for at, data, fixes in runs)
        fields += [size, align, b"".join(packed)]
    fields.append(len(answer.arguments))
    kernels = sorted(answer.arguments, key=tables.encode_name)
    for name in kernels:
        fields += [tables.encode_name(name) + b"\0", b"".join(map(pack, answer.arguments[name]))]
    # A binary from the first release ends here.
    fields += [answer.notice.encode("utf-8", "replace") + b"\0", answer.constructor]
    fields += [answer.attributes.get(name, "").encode() + b"\0" for name in kernels]
    # One from the second ends here.
    named = (pack([tables.encode_name(n) + b"\0", *at]) for n, at in answer.variables.items())
    fields += [b"".join(named), *(answer.subgroup_sizes.get(k, 0) for k in kernels)]
    fields += [*(k in answer.printing for k in kernels), request.identity + b"\0", answer.original]
    checked = key + pack(fields)
    rest = digest(checked) + checked
    return _MAGIC + pack([len(_MAGIC) + 8 + len(rest)]) + rest
