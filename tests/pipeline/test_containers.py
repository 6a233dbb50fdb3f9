"""Bundles, compressed or of bitcode, and whole binaries."""

import functools
import json
import random
import shutil
import tempfile
from pathlib import Path

import pytest

import globargs
from globargs.pipeline import binaries, formats
from tests.support import tools
from tests.wrap.test_launcher import DEVICE

SOURCES = {
    "good": "__device__ int n = 1; KERNEL good(int *o) { *o = n++; }",
    "a_source_with_a_long_name": "NOINLINE __device__ int f(int n) {"
    "__device__ int elsewhere(int); return 2 * elsewhere(n); }"
    "KERNEL bad(int *o) { *o = f(*o); }",
}


@functools.cache
def compiled(name, *flags, llvm=19):
    """From a file, which clang reads once for each side."""
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, f"{name}.hip"), Path(folder, "out")
        source.write_text(SOURCES[name])
        tools.run(f"clang-{llvm}", *DEVICE, "-O1", "-fPIC", "-c", *flags, source, "-o", output)
        return output.read_bytes()


def inspect(path, *flags):
    done = tools.cli("inspect", "--json", *flags, path)
    return done.returncode, json.loads(done.stdout or "null"), done.stderr


@pytest.mark.parametrize("llvm", [19, 22])
@pytest.mark.parametrize("kind", [[], ["-emit-llvm"]], ids=["SPIR-V", "bitcode"])
@pytest.mark.parametrize("compression", [[], ["--offload-compress"]], ids=["plain", "compressed"])
def test_a_bundle_is_lowered_and_clangs_bundler_reads_it(tmp_path, llvm, kind, compression):
    flags = ("--offload-device-only", "--gpu-bundle-output", *kind, *compression)
    bundle = compiled("good", *flags, llvm=llvm)
    lowered = globargs.lower(bundle, convert_all=True, strict=True).module
    assert lowered[:8] == bundle[:8]
    (tmp_path / "in").write_bytes(lowered)
    bundler = (f"clang-offload-bundler-{llvm}", "-type=bc", f"-input={tmp_path / 'in'}")
    (target,) = (t for t in tools.run(*bundler, "-list").decode().split() if "spirv" in t)
    tools.run(*bundler, "-unbundle", f"-targets={target}", f"-output={tmp_path / 'out'}")
    assert b"__chip_gvararg_good" in (tmp_path / "out").read_bytes()


def test_strict_sees_into_a_bundle_of_bitcode():
    bundle = compiled("good", "--offload-device-only", "--gpu-bundle-output", "-emit-llvm")
    with pytest.raises(globargs.Error, match="--strict: 'n' stays"):
        globargs.lower(bundle, strict=True, keep="n")


@pytest.fixture
def objects(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, flags in zip(SOURCES, ([], ["--offload-compress"]), strict=True):
        (tmp_path / f"{name}.o").write_bytes(compiled(name, *flags))
    return [f"{name}.o" for name in SOURCES]


@pytest.mark.parametrize(
    "command",
    [
        ["ar", "rc", "whole"],
        ["ld", "-r", "-o", "whole"],
        ["cc", "-shared", "-o", "whole"],
        ["cc", "-s", "-Wl,--unresolved-symbols=ignore-all", "-o", "whole"],
    ],
    ids=["archive", "object", "shared library", "stripped executable"],
)
def test_each_module_of_a_binary_is_judged(objects, command):
    tools.run(*command, *objects)
    status, report, _ = inspect("whole", "--target", "rusticl")
    good, bad = report["modules"]
    assert (status, good["lowered"], good["obstacles"]) == (1, False, [])
    assert "globals" in [repair["name"] for repair in good["repairs"]]
    assert [obstacle["demangled"] for obstacle in bad["obstacles"]] == ["f(int)"]
    assert ("a_source_with_a_long_name.o" in bad["name"]) == (command[0] == "ar")
    status, report, _ = inspect("whole")
    assert (status, [kernel["name"] for kernel in report["kernels"]]) == (0, ["good", "bad"])


def test_a_wrapped_object_needs_nothing(tmp_path, objects):
    assert tools.cli("inspect", "--target", "rusticl", "good.o").stdout.endswith(
        b"`globargs run`.\n"
    )
    (tmp_path / "good.hip").write_text(SOURCES["good"])
    tools.cli("wrap", "clang-19", *DEVICE, "-c", "good.hip")
    text = tools.cli("inspect", "--target", "rusticl", "good.o").stdout.decode()
    assert "module 1 (already lowered)" in text
    assert text.endswith("It will run on rusticl.\n")


@pytest.mark.parametrize("driver_flag", ["--no-offload-new-driver", "--offload-new-driver"])
def test_relocatable_device_code(tmp_path, driver_flag):
    (tmp_path / "a.o").write_bytes(compiled("good", "-fgpu-rdc", driver_flag, llvm=22))
    assert [kernel["name"] for kernel in inspect(tmp_path / "a.o")[1]["kernels"]] == ["good"]


def test_a_binary_without_device_code():
    assert tools.cli("inspect", shutil.which("true")).stdout.startswith(b"No SPIR-V device code")


def test_damage_gets_one_clear_message(tmp_path, objects):
    tools.run("ar", "rc", "whole.a", *objects)
    (tmp_path / "cut.a").write_bytes((tmp_path / "whole.a").read_bytes()[:-99])
    (tmp_path / "cut.o").write_bytes((tmp_path / objects[0]).read_bytes()[:5000])
    compressed = bytearray((tmp_path / objects[1]).read_bytes())
    compressed[compressed.index(b"CCOB") + 60] ^= 1
    (tmp_path / "changed.o").write_bytes(compressed)
    for name in "cut.a", "cut.o", "changed.o":
        status, _, said = inspect(name)
        assert (status, said.count("\n")) == (1, 1)
        assert said.startswith(f"{name}: error: is a damaged ")


def test_no_mutation_of_a_binary_ends_in_a_traceback(tmp_path, objects):
    tools.run("ar", "rc", "whole.a", *objects)
    seeds = [(tmp_path / name).read_bytes() for name in (*objects, "whole.a")]
    pick, refused = random.Random(1), 0
    for _ in range(400):
        data = bytearray(pick.choice(seeds))
        for _ in range(4):
            data[pick.choice([pick.randrange(8, 64), -pick.randrange(1, 1500)])] = pick.randrange(
                256
            )
        try:
            assert all(
                formats.is_device_module(found) for _, found in binaries.modules(bytes(data))
            )
        except globargs.Error:
            refused += 1
    assert 20 < refused < 380
