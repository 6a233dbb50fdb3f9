"""Fuzzes the SPIR-V and bundle readers, and all that follows them, with atheris.

    ci/on host python -m tests.spirv.fuzz FOLDER -max_total_time=300

FOLDER is seeded with the cases. test_properties.py runs the same check on seeded mutations.
"""

import array
import contextlib
import pkgutil
import random
import struct
import sys
from pathlib import Path


def check(data):
    """Any input is lowered or refused, and valid input stays valid. Returns whether it was lowered.

    An error of ours is excused only if the validator, too, finds fault with the input.
    """
    import globargs
    from globargs.pipeline import formats
    from globargs.pipeline.check import Refusal
    from globargs.support.errors import Bug
    from tests.support.passes import is_valid

    try:
        lowered = globargs.lower(data, strip_debug=len(data) % 8 == 0).module
        written = [lowered, globargs.lower(lowered, convert_all=True, pack=True, snap=True).module]
        with contextlib.suppress(Refusal):
            written.append(globargs.lower(data, target="rusticl").module)
    except Bug:
        if any(map(is_valid, modules(data))):
            raise
        return False
    except globargs.Error:
        return False
    if formats.detect(data) == "spv" and is_valid(data):
        assert all(map(is_valid, set(written) - {data})), "valid input became invalid"
    return True


def modules(data):
    from globargs.pipeline import formats

    return formats.device_entries(data).values() if formats.detect(data) == "bundle" else [data]


def mutate(data, generator):
    """Changes a few words, mostly to values that an id or an opcode could have."""
    words = array.array("I", data[: len(data) & ~3])
    for _ in range(generator.randint(1, 3)):
        position = generator.randrange(1, len(words))
        old = words[position]
        words[position] = generator.choice(
            [
                generator.randrange(80),
                generator.choice(words),
                old ^ 1 << generator.randrange(32),
                old & 0xFFFF0000 | generator.choice(words) & 0xFFFF,
            ]
        )
    return words.tobytes()


def bundled(module):
    name = b"hip-spirv64--"
    table = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<QQQQ", 1, 128, len(module), len(name))
    return (table + name).ljust(128, b"\0") + module


def main():
    import atheris

    with atheris.instrument_imports(include=["globargs"]):
        for found in pkgutil.walk_packages(__import__("globargs").__path__, "globargs."):
            if found.name.startswith(("globargs.spirv", "globargs.pipeline")):
                __import__(found.name)
    from globargs import Error
    from globargs.pipeline import formats
    from tests.spirv.support import NAMES, Case

    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    for name in NAMES:
        (folder / name).write_bytes(Case(name).assemble())
    (folder / "bundle").write_bytes(bundled(Case("wrapper").assemble()))

    def check_binary(data):
        try:
            kind = formats.detect(data)
        except Error:
            return
        if kind in ("spv", "bundle"):
            check(data)

    def mutator(data, size, seed):
        keep_structure = seed % 4 and len(data) > 20
        return mutate(data, random.Random(seed)) if keep_structure else atheris.Mutate(data, size)

    atheris.Setup(sys.argv, check_binary, custom_mutator=mutator)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
