"""Each of the layer's C files includes and calls only what lies below it."""

import re
import subprocess
from pathlib import Path

from globargs import layer
from tests.support import tools

SOURCES = Path(layer.__file__).with_name("c")
TOP_DOWN = """
    starter dispatch offer usm sycl variable
    build executable query binary kernel launch printing reach footprint
    binding program constant
    buffers copy event submit gate pending assertion region mirror
    variant replay storage courier helper worker child
    recycling device entry
    registry wire sha256 blake2b driver
""".split()  # noqa: SIM905


def symbols(path, *flags):
    return set(tools.run("nm", "--just-symbols", *flags, path).split())


def upward_references(folder, order, scratch):
    units = [folder / f"{name}.c" for name in order]
    subprocess.run(["cc", "-D_GNU_SOURCE", "-c", *units], cwd=scratch, check=True)
    defined = {name: symbols(scratch / f"{name}.o", "--defined-only", "-g") for name in order}
    found = set()
    for position, name in enumerate(order):
        needed = symbols(scratch / f"{name}.o", "--undefined-only")
        text = (folder / f"{name}.c").read_text() + (folder / f"{name}.h").read_text()
        included = set(re.findall(r'#\s*include\s*"(\w+)\.h"', text))
        for above in order[:position]:
            found |= {f"{name} uses {symbol.decode()}" for symbol in needed & defined[above]}
            if above in included:
                found.add(f"{name} includes {above}")
    return found


def test_every_file_has_a_header_and_a_place():
    for suffix in ("c", "h"):
        assert sorted(path.stem for path in SOURCES.glob(f"*.{suffix}")) == sorted(TOP_DOWN)


def test_nothing_refers_upward(tmp_path):
    assert upward_references(SOURCES, TOP_DOWN, tmp_path) == set()


def test_an_upward_reference_is_found(tmp_path):
    files = {
        "high.h": "",
        "high.c": '#include "low.h"\nint shared;\nint up(void) { return down(); }',
        "low.h": '#include "high.h"\nint down(void);',
        "low.c": "extern int shared;\nint up(void);\nint down(void) { return up() + shared; }",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert upward_references(tmp_path, ["high", "low"], tmp_path) == {
        "low includes high",
        "low uses shared",
        "low uses up",
    }
