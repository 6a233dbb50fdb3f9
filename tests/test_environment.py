"""Trouble in the environment gets its true cause, and loses nothing."""

import os
import shutil
import signal
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest

import globargs
from globargs import layer as run_command
from globargs.wrap import launcher
from tests.layer.conftest import Layer
from tests.support import tools
from tests.wrap.test_launcher import CLANG, WRAP

GLOBARGS = [sys.executable, "-m", "globargs"]
KEPT = "__device__ int n; __device__ int *p = &n; KERNEL k() { ++*p; }"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "kept.spv").write_bytes(tools.translate(tools.compile_hip(KEPT)))
    (tmp_path / "a.hip").write_text(KEPT)


def shell(script, *command, **variables):
    """Runs `command` as "$@" of a script."""
    words = ["sh", "-c", script, "sh", *map(str, command)]
    return subprocess.run(words, capture_output=True, env=os.environ | variables)


def one_line(done):
    said = done.stderr if isinstance(done.stderr, str) else done.stderr.decode()
    assert (done.returncode, said.count("\n")) == (1, 1), said
    return said


def mount_noexec(monkeypatch):
    monkeypatch.setattr(os, "statvfs", lambda _: SimpleNamespace(f_flag=os.ST_NOEXEC))


@pytest.mark.drivers("llvmpipe")
def test_run_outlives_its_cache(tmp_path):
    layer = Layer(tmp_path, "llvmpipe")
    before = ["sh", "-c", f'rm -r {layer.cache} && exec "$@"', "sh"]
    source = "global long n = 1; kernel void k(global long *o) { *o = n++; }"
    assert layer.python(source, before=before).values == [[1, 2]]


def test_doctor_says_if_the_layer_can_be_loaded_from_nowhere(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(Layer(tmp_path, "host").cache.parent))
    assert run_command.status() == "globargs run: ready"
    mount_noexec(monkeypatch)
    assert "mounted noexec" in run_command.status()


def test_wrap_names_a_temporary_folder_that_will_not_do(tmp_path, monkeypatch):
    (tmp_path / "a:b").mkdir()
    done = tools.cli("wrap", "true", env=os.environ | {"TMPDIR": str(tmp_path / "a:b")})
    assert "holds a colon" in one_line(done)
    mount_noexec(monkeypatch)
    with pytest.raises(globargs.Error, match="mounted noexec"):
        launcher.launch(["true"])


def test_a_signal_to_wrap_stops_the_whole_compilation(tmp_path):
    """The outer shell plays hipcc, which dies and leaves clang running."""
    script = 'touch started; (sleep 0.5; "$@") & wait'
    command = [*WRAP, "sh", "-c", script, "sh", *map(str, CLANG), "-c", "a.hip", "-o", "a.o"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        while not (tmp_path / "started").exists():
            time.sleep(0.01)
        process.terminate()
        process.stdout.read()  # This ends only once every descendant has.
    assert process.returncode == 128 + signal.SIGTERM
    assert not (tmp_path / "a.o").exists()


def test_closed_streams(tmp_path):
    done = shell('"$@" 2>&-', *GLOBARGS, "lower", "kept.spv", "-o", "-")
    assert done.stdout == globargs.lower((tmp_path / "kept.spv").read_bytes()).module
    cache = str(Layer(tmp_path, "host").cache.parent)
    done = shell('"$@" >&-', *GLOBARGS, "run", "true", XDG_CACHE_HOME=cache)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_during_a_write_leaves_no_temporary_file(number):
    script = f"""if True:
        import os, globargs.cli
        replace = os.replace
        os.replace = lambda *paths: (os.kill(os.getpid(), {number}), replace(*paths))
        globargs.cli.main(["lower", "--all", "kept.spv"])"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -number
    assert not [name for name in os.listdir() if name.startswith(".globargs-")]


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo 'ld: No space left on device' >&2; exit 1", "found the disk full"),
        ("kill -KILL $$", "was killed by SIGKILL"),
    ],
)
def test_a_compiler_that_fails_for_no_fault_of_the_source(tmp_path, script, cause):
    (tmp_path / "cc").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "cc").chmod(0o700)
    variables = {"CC": str(tmp_path / "cc"), "XDG_CACHE_HOME": str(tmp_path)}
    assert cause in one_line(tools.cli("run", "true", env=os.environ | variables))


@pytest.mark.parametrize("command", [["lower", "a.bc"], ["run", shutil.which("true")]])
def test_a_limit_on_file_size(tmp_path, command):
    variables = "".join(f"__device__ int g{n} = {n};" for n in range(200))
    (tmp_path / "a.bc").write_bytes(tools.compile_hip(variables))
    done = shell('ulimit -f 8; "$@"', *GLOBARGS, *command, XDG_CACHE_HOME=str(tmp_path))
    assert "ulimit" in one_line(done)


def test_text_that_is_nested_too_deep_is_refused_before_any_llvm_reads_it():
    depth = 100_000
    text = f"@g = global i64 {'add (i64 1, i64 ' * depth}1{')' * depth}\n"
    with tools.without("llvm", "clang"), pytest.raises(globargs.Error, match="over 20,000 deep"):
        globargs.lower(text.encode())
