"""What `globargs wrap` and its hooks share: a folder, and a name for their messages."""

import hashlib
import os

from globargs.support import errors, files

FOLDER_VARIABLE = "GLOBARGS_WRAP_FOLDER"
SUBJECT_VARIABLE = "GLOBARGS_WRAP_SUBJECT"
BUNDLER, LINKER_WRAPPER = "clang-offload-bundler", "clang-linker-wrapper"
SPIRV_MAGIC = b"\x03\x02\x23\x07"


def folder() -> str:
    return os.environ[FOLDER_VARIABLE]


def say(severity: str, message: object) -> None:
    errors.say(f"{os.environ[SUBJECT_VARIABLE]}: {severity}: {message}")


def _path(data: bytes, suffix: str) -> str:
    return os.path.join(folder(), hashlib.sha256(data).hexdigest() + suffix)


def save(module: bytes) -> str:
    path = _path(module, ".spv" if module.startswith(SPIRV_MAGIC) else ".bc")
    files.write(path, module)
    return path


def mark_done(module: bytes) -> bytes:
    """Tells a later step that the module needs no more work in its format."""
    files.write(_path(module, ".done"), b"")
    return module


def is_done(module: bytes) -> bool:
    return os.path.exists(_path(module, ".done"))
