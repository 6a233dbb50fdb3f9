"""Fuzzes the LLVM readers, and all that follows them, with atheris.

    ci/on host python -m tests.llvm.fuzz FOLDER -max_total_time=300

Text goes straight to the parser, which in real use sees only what LLVM prints. FOLDER is seeded
with the cases. test_properties.py runs the same check on seeded mutations.
"""

import contextlib
import random
import re
import sys
import zlib
from pathlib import Path

_TOKEN = re.compile(r'"[^"\n]*"|[-\w.$@%#!]+|\s|.')


def check(data):
    """Any input is lowered or refused. Returns whether it was lowered."""
    import globargs
    from globargs.llvm import bitcode
    from globargs.llvm.module import LlvmModule
    from globargs.llvm.toolchain import Toolchain
    from globargs.pipeline import lowering
    from globargs.pipeline.request import Product, Request
    from globargs.plan.planner import Options

    options = Options(convert_all=len(data) % 3 > 0, pack=len(data) % 2 > 0, snap=True)
    if data.startswith(b"BC"):
        with contextlib.suppress(globargs.Error):
            bitcode.read_header(data)
        return False
    try:
        module = LlvmModule("\n" + data.decode("latin-1"), Toolchain(15, (), ()), None)
        lowering.convert(Product(module, Request(options)))
    except globargs.Error:
        return False
    except (LookupError, ValueError):
        check_through_llvm(data, options)
        return False
    if zlib.crc32(data) % 16 == 0:
        check_through_llvm(data, options)
    return True


def check_through_llvm(data, options):
    """The real route, on which LLVM refuses invalid input and verifies what we write."""
    import globargs
    from globargs.support.errors import Bug

    try:
        globargs.lower(data, convert_all=options.convert_all, pack=options.pack, snap=True)
    except Bug:
        raise
    except globargs.Error:
        pass


def mutate(data, generator):
    """Replaces, repeats or drops a few tokens."""
    tokens = _TOKEN.findall(data.decode("latin-1")) or [""]
    for _ in range(generator.randint(1, 3)):
        position = generator.randrange(len(tokens))
        other = generator.choice(tokens)
        tokens[position] = generator.choice(["", other, other, tokens[position] + other])
    return "".join(tokens).encode("latin-1")


def seeds():
    from tests.chipstar import modules
    from tests.llvm.support import PATHS, assemble, versions
    from tests.support import tools

    for path in PATHS:
        version = versions(path)[0]
        yield tools.llvm_dis(assemble(path.read_text(), version), llvm=version).encode()
    yield tools.llvm_dis(modules.bitcode(3)).encode()
    yield tools.llvm_dis(tools.compile_hip('KERNEL k() { printf("%s\\n", "text"); }')).encode()
    yield modules.bitcode(1)


def main():
    import atheris

    with atheris.instrument_imports(include=["globargs"]):
        import globargs.chipstar.lowering
        import globargs.llvm.chipstar  # noqa: F401

    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    for number, seed in enumerate(seeds()):
        (folder / f"seed{number}").write_bytes(seed)

    def mutator(data, size, seed):
        by_token = seed % 4 and not data.startswith(b"BC")
        return mutate(data, random.Random(seed))[:size] if by_token else atheris.Mutate(data, size)

    atheris.Setup(sys.argv, check, custom_mutator=mutator)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
