"""`globargs run` as a launcher."""

import signal
import sys

import pytest

from tests.support import tools


def variables(done):
    assert done.returncode == 0, done.stderr
    return dict(entry.split("=", 1) for entry in done.stdout.decode().split("\0") if entry)


def test_arguments_streams_and_status_pass_through(layer):
    script = 'cat; printf "%s|" "$@"; exit 7'
    done = layer.run("sh", "-c", script, "sh", "--help", "a b", "--", stdin=b"in:")
    assert (done.returncode, done.stdout) == (7, b"in:--help|a b|--|")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGPIPE])
def test_signals_pass_through(layer, number):
    assert layer.run("sh", "-c", f"kill -{number.value} $$").returncode == -number


def test_other_layers_stay_and_nesting_adds_nothing(layer):
    once = variables(layer.run("env", "-0", OPENCL_LAYERS="a.so:b.so"))
    nested = (sys.executable, "-m", "globargs", "run", "env", "-0")
    assert variables(layer.run(*nested, OPENCL_LAYERS="a.so:b.so")) == once
    assert once["OPENCL_LAYERS"].split(":")[:-1] == ["a.so", "b.so"]


def test_the_users_own_settings_stay(layer):
    found = variables(layer.run("env", "-0", R600_DEBUG="nodma", SYCL_DEVICE_ALLOWLIST="mine"))
    assert found["R600_DEBUG"] == "nodma,exact_sizes_as_in_check_vm"
    assert found["SYCL_DEVICE_ALLOWLIST"] == "mine"


def test_the_environment_gains_only_our_settings(layer):
    without_locale = dict.fromkeys(("LANG", "LC_ALL", "LC_CTYPE"))
    gained = variables(layer.run("env", "-0", **without_locale)).keys()
    gained -= layer.environment(**without_locale).keys()
    others = {name for name in gained if not name.startswith("GLOBARGS_LAYER_")}
    assert others == {"OPENCL_LAYERS", "R600_DEBUG", "SYCL_DEVICE_ALLOWLIST"}


def test_a_damaged_library_is_compiled_again(layer):
    (layer.cache / "layer").unlink()
    layer.variables["CFLAGS"] = "-O0"
    layer.run("true")
    (library,) = (layer.cache / "layer").iterdir()
    size = library.stat().st_size
    library.write_bytes(library.read_bytes()[: size // 2])
    assert layer.run("true").returncode == 0
    assert library.stat().st_size == size


def refusal(done):
    assert done.returncode == 1
    (line,) = done.stderr.splitlines()
    return line


def test_what_is_missing_is_named(layer, tmp_path):
    assert "cannot start absent-program" in refusal(layer.run("absent-program"))
    assert "Permission denied" in refusal(layer.run(__file__))
    assert "CC names absent-cc" in refusal(layer.run("true", CC="absent-cc"))
    assert "no C compiler" in refusal(layer.run("true", PATH=tmp_path, CC=None, CFLAGS="-DNEW"))
    assert "install opencl-c-headers" in refusal(layer.run("true", CFLAGS="-nostdinc"))
    assert "check CC and CFLAGS" in refusal(layer.run("true", CFLAGS="--no-such-flag"))
    assert "cannot use the cache" in refusal(layer.run("true", XDG_CACHE_HOME=__file__))


def test_a_cache_that_others_can_write_is_refused(layer):
    layer.cache.chmod(0o777)
    assert "other users can write" in refusal(layer.run("true"))


def test_neither_pyopencl_nor_numpy_is_imported():
    code = (
        "import sys, globargs.layer.helper.serve;"
        "print(*{'numpy', 'pyopencl'} & set(sys.modules), end='')"
    )
    assert tools.run(sys.executable, "-c", code) == b""
