"""Which files a compiled source depends on, so that the layer can tell a stale cache entry."""

import os
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path

_FOLDER_OPTIONS = ("-I", "-iquote", "-isystem", "-idirafter")


def parse_rule(rule: bytes) -> list[str]:
    """The prerequisites in the make rule that clang wrote."""
    words = re.findall(rb"(?:\\[ #]|\S)+", rule.replace(b"\\\n", b" "))[1:]
    return [os.fsdecode(re.sub(rb"\\([ #])|\$(\$)", rb"\1\2", word)) for word in words]


def search_folders(options: Sequence[str]) -> list[str]:
    folders = [os.curdir]
    for option, following in pairwise([*options, ""]):
        for prefix in _FOLDER_OPTIONS:
            if option.startswith(prefix):
                folders.append(option.removeprefix(prefix) or following)
    return folders


def candidates(included: Sequence[str], folders: Iterable[str]) -> list[str]:
    """The included files, and each path where a new file could take the place of one.

    Relative paths stay relative: the layer checks them from the application's working directory.
    """
    searched = {*folders, *(os.path.dirname(path) or os.curdir for path in included)}
    spellings = set()
    for path in map(Path, included):
        spellings |= {path.relative_to(f) for f in searched if path.is_relative_to(f)}
    return sorted({*included, *(str(f / name) for f in searched for name in spellings)})
