"""Checking what a compiler wrote for device code that the hook never saw."""

import glob
import mmap
import os
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from globargs.model import tables
from globargs.model.target import Obstacle
from globargs.pipeline import bundle, formats
from globargs.support import files
from globargs.wrap import workspace

# A response file as clang reads it. Unlike a shell, it takes a quote that never closes.
_WORD = re.compile(r"""(?:\\.|"(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])*'?|\S)+""", re.DOTALL)
_QUOTING = re.compile(r"""\\(.)|(["'])((?:\\.|(?!\2).)*)\2?""", re.DOTALL)
_SOURCE_SUFFIXES = (".hip", ".cu", ".cl", ".c", ".cc", ".cpp", ".cxx")


def expand(arguments: Sequence[str]) -> list[str]:
    """The arguments, with the contents of response files in their place."""
    expanded = []
    for argument in arguments:
        if argument.startswith("@") and os.path.isfile(argument[1:]):
            words = _WORD.findall(os.fsdecode(files.read(argument[1:])))
            expanded += [_QUOTING.sub(_unquoted, word) for word in words]
        else:
            expanded.append(argument)
    return expanded


def _unquoted(piece: re.Match[str]) -> str:
    return piece[1] or re.sub(r"\\(.)", r"\1", piece[3])


def sources(arguments: Sequence[str]) -> list[str]:
    return [word for word in arguments if word.endswith(_SOURCE_SUFFIXES) and word[0] != "-"]


def stamps(arguments: Sequence[str]) -> dict[str, tuple[int, int]]:
    """The files that a command may write and that exist, each with what shows a change."""
    found = {}
    for path in _candidates(arguments):
        if os.path.isfile(path):
            status = os.stat(path)
            found[path] = (status.st_ino, status.st_ctime_ns)
    return found


def _candidates(arguments: Sequence[str]) -> list[str]:
    named = []
    for word, following in pairwise([*arguments, ""]):
        if word in ("-o", "--output"):
            named.append(following)
        elif word.startswith("--output=") or (word.startswith("-o") and "offload" not in word):
            named.append(word.removeprefix("--output=").removeprefix("-o"))
    if named:
        return named
    stems = [os.path.splitext(os.path.basename(path))[0] for path in sources(arguments)]
    patterns = [
        glob.escape(stem) + end for stem in stems for end in (".o", ".bc", ".spv", "-hip-*")
    ]
    saved = any("save-temps" in word for word in arguments)
    return [
        "a.out",
        *(p for pattern in patterns for p in glob.glob(pattern) if not saved or p.endswith(".o")),
    ]


def finish_if_bare(path: str) -> None:
    """SPIR-V that clang wrote by itself, and did not bundle, has passed no hook."""
    with open(path, "rb") as file:
        is_spirv = file.read(4) == workspace.SPIRV_MAGIC
    if is_spirv and not workspace.is_done(module := files.read(path)):
        from globargs.wrap import steps

        files.write(path, steps.finish_unseen(module))


class Shortfall(NamedTuple):
    """What a module lacks that this command did not make, as in an object that it links."""

    is_unlowered: bool
    repairs: list[str]
    obstacles: list[Obstacle]


def shortfalls(path: str, *, is_linked_later: bool) -> list[Shortfall]:
    """Looks at a module, or at the bundles inside an object, a library or an executable."""
    if not os.path.getsize(path):
        return []
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as content:
        if content[:4] in (b"BC\xc0\xde", workspace.SPIRV_MAGIC, b"; Mo"):
            modules = [content[:]]
        else:
            modules = [
                entry for found in bundle.search(content) for _, entry in bundle.entries(found)
            ]
    return [
        _shortfall(module)
        for module in modules
        if _is_device_code(module, is_linked_later) and not workspace.is_done(module)
    ]


def _is_device_code(module: bytes, is_linked_later: bool) -> bool:
    if is_linked_later and not module.startswith(workspace.SPIRV_MAGIC):
        return False
    is_text = re.match(rb'; ModuleID.*\n(?:.*\n){0,3}target triple = "spir', module)
    return bool(is_text) or formats.is_device_module(module)


def _shortfall(module: bytes) -> Shortfall:
    from globargs.pipeline import flow
    from globargs.wrap.steps import REQUEST

    kind = formats.detect(module)
    finished, product = flow.run(module, kind, kind, REQUEST)
    repairs = [repair.name for repair in product.repairs]
    obstacles = [obstacle for obstacle in product.obstacles if not obstacle.needs_link]
    if kind != "spv":
        return Shortfall(finished != module, repairs, obstacles)
    # Every release left SPIR-V with a manifest, or else with no globals to convert.
    has_manifest = tables.MANIFEST_PREFIX.encode() in module
    return Shortfall(not has_manifest and "globals" in repairs, repairs, obstacles)
