"""Compiling OpenCL C with rusticl's own front end, so that source means just what it means there.

The driver is loaded in a child process, because its translator crashes on some initialisers.
"""

import ctypes
import os
import resource
import struct
import sys
import tempfile
from collections.abc import Mapping
from ctypes import byref, c_char_p, c_int32, c_size_t, c_uint32, c_uint64, c_void_p
from functools import cached_property
from typing import Any, NamedTuple

from globargs.layer.helper import channel, wire
from globargs.layer.helper.wire import Device
from globargs.support import tools
from globargs.support.errors import Bug, Error

# Places in the table of functions that every OpenCL object starts with.
_DEVICE_IDS, _DEVICE_INFO, _CONTEXT, _FROM_SOURCE = 2, 3, 4, 26
_RELEASE, _PROGRAM_INFO, _BUILD_INFO, _COMPILE = 29, 32, 33, 98
_ALL_DEVICES, _DEVICE_NAME = 0xFFFFFFFF, 0x102B
_BINARY_SIZES, _BINARIES, _BUILD_LOG = 0x1165, 0x1166, 0x1183
_UNBUFFERED = 2
_SECONDS = 600
_BINARY = struct.Struct("<8sIIII")  # magic, version, sizes of the name and the SPIR-V, type


class Unavailable(Error):
    pass


class Output(NamedTuple):
    module: bytes
    """SPIR-V. Empty if the source is wrong, or the translator crashed."""
    llvm: bytes
    """The IR as text, if clang got that far."""
    log: str
    rule: bytes
    """The included files, as a make rule."""
    crashed: bool


def spirv_of(binary: bytes) -> bytes:
    """What one of rusticl's program binaries holds."""
    if binary[:12] != b"rusticl\0\1\0\0\0":
        raise Unavailable("this rusticl writes binaries of an unknown kind", "upgrade globargs")
    _, _, name_size, size, _ = _BINARY.unpack_from(binary)
    return binary[_BINARY.size + name_size :][:size]


def compile_unit(
    text: bytes, options: bytes, headers: Mapping[str, bytes], device: Device
) -> Output:
    key = device.library, device.name
    if key not in _compilers:
        _compilers[key] = _Compiler(device)
    answer, printed, included = _compilers[key].ask(text, options, headers)
    if not answer:
        return Output(b"", printed, "", included, crashed=True)
    reader = wire.Reader(answer)
    problem, binary, log = reader.text(), reader.data(), reader.text()
    if problem:
        raise Unavailable(f"rusticl's compiler could not be started apart ({problem})")
    return Output(spirv_of(binary) if binary else b"", printed, log, included, crashed=False)


class _Compiler:
    """The child stays for the next source, since loading the driver takes longer than most do."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._files = [tempfile.TemporaryFile(buffering=0) for _ in range(2)]  # noqa: SIM115
        self._llvm, self._rule = (file.fileno() for file in self._files)
        self._child = channel.Child(self._in_child)

    def ask(self, text: bytes, options: bytes, headers: Mapping[str, bytes]) -> list[bytes]:
        """The child's answer, the IR that it printed, and the make rule."""
        # With a folder to search, rusticl does not answer from its cache.
        ours = f"-I/dev/null -MT unit -dependency-file /proc/self/fd/{self._rule} "
        named = (field for name, data in headers.items() for field in (os.fsencode(name), data))
        question = wire.pack([text, ours.encode() + options, *named])
        # Only the crash of a fresh child is surely this source's doing.
        for _ in range(2 if self._child.is_running else 1):
            for file in self._files:
                file.truncate(file.seek(0))
            if answer := self._child.ask(question):
                break
        return [answer, *map(tools.contents, self._files)]

    @cached_property
    def _driver(self) -> "_Driver":
        os.dup2(self._llvm, 1)
        os.environ["CLC_DEBUG"] = "dump_llvm"
        tools.limit(0, {resource.RLIMIT_CORE: 0, resource.RLIMIT_CPU: _SECONDS})
        libc = ctypes.CDLL(None)
        libc.setvbuf(c_void_p.in_dll(libc, "stdout"), None, _UNBUFFERED, 0)
        return _Driver(self._device)

    def _in_child(self, question: bytes) -> bytes:
        """What went wrong with the driver itself, the binary and the log."""
        reader = wire.Reader(question)
        text, options = reader.data(), reader.data()
        headers: dict[str, bytes] = {}
        while reader:
            headers.setdefault(reader.text(), reader.data())
        try:
            return wire.pack([b"", *self._driver.compile(text, options, headers)])
        except (OSError, Error) as error:
            return wire.pack([os.fsencode(f"{sys.executable}: {error}"), b"", b""])
        except Exception as error:
            return wire.pack([os.fsencode(str(Bug.of(error))), b"", b""])


_compilers: dict[tuple[str, str], _Compiler] = {}


class _Driver:
    def __init__(self, wanted: Device) -> None:
        find = ctypes.CDLL(wanted.library).clGetExtensionFunctionAddress
        find.restype = c_void_p
        platform = c_void_p()
        ctypes.CFUNCTYPE(c_int32)(find(b"clIcdGetPlatformIDsKHR"))(1, byref(platform), None)
        self._table = ctypes.cast(platform, ctypes.POINTER(ctypes.POINTER(c_void_p)))[0]
        devices, count = (c_void_p * 64)(), c_uint32()
        self._call(
            _DEVICE_IDS, platform, c_uint64(_ALL_DEVICES), len(devices), devices, byref(count)
        )
        named = {
            os.fsdecode(self._text(_DEVICE_INFO, c_void_p(device), _DEVICE_NAME)): device
            for device in devices[: count.value]
        }
        # This process may see a chip by another name, as under a preloaded library.
        alike = (name for name in named if name.split()[0] == wanted.name.split()[0])
        name = wanted.name if wanted.name in named else next(alike, None)
        if name is None:
            raise Error(f"it does not find {wanted.name}")
        self._device = c_void_p(named[name])
        self._context = self._create(_CONTEXT, None, 1, byref(self._device), None, None)

    def compile(self, text: bytes, options: bytes, headers: Mapping[str, bytes]) -> list[bytes]:
        program, count = self._program(text), len(headers)
        units = (c_void_p * count)(*map(self._program, headers.values())) if count else None
        names = (c_char_p * count)(*map(os.fsencode, headers)) if count else None
        failed = self._call(_COMPILE, program, 0, None, options, count, units, names, None, None)
        log = self._text(_BUILD_INFO, program, self._device, _BUILD_LOG)
        binary = b"" if failed else self._binary(program)
        for each in program, *map(c_void_p, units or ()):
            self._call(_RELEASE, each)
        return [binary, log]

    def _binary(self, program: c_void_p) -> bytes:
        size, word = c_size_t(), c_size_t(ctypes.sizeof(c_void_p))
        self._call(_PROGRAM_INFO, program, _BINARY_SIZES, word, byref(size), None)
        binary = ctypes.create_string_buffer(size.value)
        place = c_void_p(ctypes.addressof(binary))
        self._call(_PROGRAM_INFO, program, _BINARIES, word, byref(place), None)
        return binary.raw

    def _program(self, text: bytes) -> c_void_p:
        return self._create(_FROM_SOURCE, self._context, 1, byref(c_char_p(text)), None)

    def _call(self, place: int, *arguments: Any) -> int:
        return int(ctypes.CFUNCTYPE(c_int32)(self._table[place])(*arguments))

    def _create(self, place: int, *arguments: Any) -> c_void_p:
        status = c_int32()
        made = ctypes.CFUNCTYPE(c_void_p)(self._table[place])(*arguments, byref(status))
        if not made:
            raise Error(f"OpenCL error {status.value}")
        return c_void_p(made)

    def _text(self, place: int, *question: Any) -> bytes:
        size = c_size_t()
        self._call(place, *question, c_size_t(0), None, byref(size))
        text = ctypes.create_string_buffer(size.value + 1)
        self._call(place, *question, size, text, None)
        return text.value
