"""Offload bundles, made and read back by clang's own bundler."""

import struct

import pytest

import globargs
from globargs.pipeline import bundle
from tests.spirv.support import Case
from tests.support import tools

HOST = "host-x86_64-unknown-linux-gnu-"
AMD = "hipv4-amdgcn-amd-amdhsa--gfx1030"
SPIRV = "hip-spirv64----generic"
CODE_OBJECT = b"\x7fELF" + bytes(range(256))


def bundler(folder, kind, *flags):
    targets = (HOST, SPIRV, AMD)
    files = [f"-{kind}={folder / target}" for target in targets]
    tools.run(
        "clang-offload-bundler-19", "-type=o", f"-targets={','.join(targets)}", *files, *flags
    )


def make(folder, alignment=4096):
    for target, content in {HOST: b"", SPIRV: Case("wrapper").assemble(), AMD: CODE_OBJECT}.items():
        (folder / target).write_bytes(content)
    bundler(folder, "input", f"-output={folder / 'bundle'}", f"-bundle-align={alignment}")
    return (folder / "bundle").read_bytes()


@pytest.mark.parametrize("alignment", [1, 8, 4096])
def test_only_the_spirv_entry_changes(tmp_path, alignment):
    original = make(tmp_path, alignment)
    assert bundle.replace(original, {}) == original
    lowered = globargs.lower(original).module
    (tmp_path / "bundle").write_bytes(lowered)
    bundler(tmp_path, "output", "-unbundle", f"-input={tmp_path / 'bundle'}")

    spirv = (tmp_path / SPIRV).read_bytes()
    assert spirv == globargs.lower(Case("wrapper").assemble()).module
    assert (tmp_path / AMD).read_bytes() == CODE_OBJECT
    assert lowered.index(spirv) % alignment == lowered.index(CODE_OBJECT) % alignment == 0
    assert globargs.lower(lowered).module == lowered


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:28], "header is incomplete"),
        (lambda data: data[:40], "table is cut short"),
        (lambda data: data[:-1], "entry 2 runs past the end"),
        (lambda data: data[:24] + struct.pack("<Q", 1 << 60) + data[32:], "claims .* entries"),
        (lambda data: data[:32] + struct.pack("<QQ", 0, 8) + data[48:], "overlap"),
        (lambda data: data + data, "several offload bundles"),
    ],
)
def test_damage_is_explained(tmp_path, damage, message):
    with pytest.raises(globargs.Error, match=message):
        globargs.lower(damage(make(tmp_path)))
