"""Managed memory: what `wrap` supplies, and what it and `inspect` say."""

import json
from pathlib import Path

import pytest

from tests.chipstar.protocol import Host
from tests.support import tools
from tests.wrap import stand_in
from tests.wrap.test_launcher import CLANG, device_code

NEEDS_RUN = "uses managed memory, so start it with `globargs run` on a discrete card"
VARIABLES = """
__managed__ int first = 5;
__device__ int plain;
__managed__ int second = 7;
KERNEL k(long *out) { *out = first++ + second + plain; }
int main() { return first + second != 12; }
"""


@pytest.fixture
def compiler(tmp_path, monkeypatch):
    """Like hipcc, with the part of chipStar's header that matters."""
    monkeypatch.chdir(tmp_path)
    Path("hip").mkdir()
    Path("hip/spirv_fixups.h").write_text("#define __managed__ __device__\n")
    Path("main.hip").write_text(VARIABLES)
    return [*CLANG, "-I.", "-include", tmp_path / "hip/spirv_fixups.h"]


@pytest.fixture
def linker(tmp_path):
    source, library = Path(__file__).with_name("runtime_stand_in.c"), tmp_path / "libstand_in.so"
    tools.run("cc", "-shared", "-fPIC", source, "-o", library)
    return ["cc", "main.o", library, "-o", "app"]


def wrap(*command):
    done = tools.cli("wrap", *command)
    assert done.returncode == 0, done.stderr
    return done.stderr


def inspect(path, *flags):
    return tools.cli("inspect", "--target", "rusticl", *flags, path).stdout.decode()


def test_the_host_and_the_module_get_the_same_variables(compiler, linker):
    assert NEEDS_RUN in wrap(*compiler, "-c", "main.hip")
    assert wrap(*linker).count(NEEDS_RUN) == 1
    assert sorted(tools.run("./app").splitlines()) == [b"first points at 5", b"second points at 7"]
    assert inspect("app").endswith(f"It {NEEDS_RUN}.\nIt will run on rusticl.\n")


@pytest.mark.parametrize("kind", ["__managed__", "__device__"])
def test_the_new_offload_driver_always_names_the_function(compiler, linker, monkeypatch, kind):
    monkeypatch.setenv("COMPILER_PATH", str(stand_in.install(Path("bin").absolute())))
    Path("main.hip").write_text(f"{kind} int v = 5; KERNEL k() {{ v++; }} int main() {{}}")
    new = ["clang-22", "--offload-new-driver", "-fgpu-rdc", "-nogpulib"]
    said = (
        wrap(*new, *compiler[1:], "-c", "main.hip"),
        wrap(*new, "--offload=spirv64", "--hip-link", "-no-hip-rt", *linker[1:]),
    )
    is_managed = kind == "__managed__"
    assert [NEEDS_RUN in text for text in said] == [is_managed] * 2
    assert tools.run("./app") == b"v points at 5\n" * is_managed


def test_a_library_that_is_loaded_after_the_runtime(compiler, linker):
    Path("main.hip").write_text(
        '__managed__ int status = 3; extern "C" int start() {'
        "return hipLaunchKernel(0, {}, {}, 0, 0, 0) + status; }"
    )
    runtime, library = linker[2], Path("libours.so").absolute()
    wrap(*compiler, "-fPIC", "-c", "main.hip")
    wrap("cc", "-shared", "main.o", runtime, "-o", library)
    Path("app.c").write_text("int start(void); int main(void) { return start() != 3; }")
    tools.run("cc", "app.c", "-Wl,--no-as-needed", runtime, library, "-o", "app")
    assert tools.run("./app") == b"status points at 3\n"


def test_a_link_without_wrap_is_an_obstacle(compiler, linker):
    wrap(*compiler, "-c", "main.hip")
    tools.run(*linker)
    assert inspect("app").endswith("link with `globargs wrap`\nIt will not run on rusticl.\n")


def test_a_link_that_cannot_be_completed_leaves_nothing(compiler, linker):
    wrap(*compiler, "-c", "main.hip")
    done = tools.cli("wrap", "sh", "-c", " ".join(map(str, linker)), "-o", "app")
    assert (done.returncode, Path("app").exists()) == (1, False)
    assert "could not link the host's side" in done.stderr


@pytest.mark.drivers("llvmpipe")
def test_a_module_alone_keeps_plain_variables(compiler, queue):
    wrap(*compiler, "--offload-device-only", "-c", "main.hip", "-o", "alone.spv")
    host = Host(queue, device_code(Path("alone.spv")))
    assert host.results("k", 1) == [12]
    assert host.storage["first"].view("int32").size == 1


@pytest.mark.parametrize("name", ["hipMallocManaged", "hipHostMalloc"])
def test_managed_allocations_are_reported(compiler, linker, name):
    call = (
        f'extern "C" int {name}(void **, size_t); int main() {{ void *p; return {name}(&p, 1); }}'
    )
    Path("main.hip").write_text(f'{call} KERNEL k() {{}} auto text = "hipMallocManaged";')
    said = [wrap(*compiler, "-c", "main.hip"), wrap(*linker), inspect("main.o"), inspect("app")]
    is_managed = name == "hipMallocManaged"
    assert [NEEDS_RUN in text for text in said] == [is_managed] * 4
    assert json.loads(inspect("app", "--json"))["managed_memory"] == is_managed
