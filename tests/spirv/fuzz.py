"""Fuzzes the SPIR-V and bundle readers, and all that follows them, with atheris.

    ci/on host python -m tests.spirv.fuzz FOLDER -max_total_time=300

FOLDER is seeded with the cases. test_properties.py runs the same check on seeded mutations.
"""

import array
import contextlib
import random
import struct
import sys
from pathlib import Path


def check(data):
    """Any input is lowered or refused. Returns whether it was lowered."""
    import globargs

    with contextlib.suppress(globargs.Error):
        lowered = globargs.lower(data, strip_debug=len(data) % 8 == 0).module
        globargs.lower(lowered, convert_all=True, pack=True, snap=True)
        return True
    return False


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
        import globargs.pipeline.bundle
        import globargs.spirv.globals.rewrite
        import globargs.spirv.passes.debug
    from tests.spirv.support import NAMES, Case

    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    for name in NAMES:
        (folder / name).write_bytes(Case(name).assemble())
    (folder / "bundle").write_bytes(bundled(Case("wrapper").assemble()))

    def check_binary(data):
        with contextlib.suppress(globargs.Error):
            if globargs.formats.detect(data) in ("spv", "bundle"):
                check(data)

    def mutator(data, size, seed):
        keep_structure = seed % 4 and len(data) > 20
        return mutate(data, random.Random(seed)) if keep_structure else atheris.Mutate(data, size)

    atheris.Setup(sys.argv, check_binary, custom_mutator=mutator)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
