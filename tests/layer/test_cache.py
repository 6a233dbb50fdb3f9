"""The cache: when it is used, when it must not be, and that damage does no harm."""

import contextlib
import os
import stat
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from globargs.layer import cache
from tests.layer.conftest import HERE
from tests.layer.test_programs import COUNTER, PLAIN, counter, spirv

on_llvmpipe = pytest.mark.drivers("llvmpipe")


@on_llvmpipe
def test_a_cached_build_starts_no_python(layer):
    linked = {"code": counter(3), "linked": ["global long other;"]}
    jobs = (counter(1), spirv(counter(2)), linked, PLAIN)
    assert layer.python(*jobs).values == [[2, 3], [3, 4], [4, 5], [5, 5]]
    *cached, missed = layer.python(*jobs, counter(9), before=layer.without_python()).values
    assert cached == [[2, 3], [3, 4], [4, 5], [5, 5]]
    assert "gave no answer" in missed
    for path in (layer.cache, layer.cache / "programs", *layer.entries()):
        assert not stat.S_IMODE(path.stat().st_mode) & 0o077


@on_llvmpipe
def test_pyopencls_own_cache_holds_our_binaries(layer):
    for before in ((), layer.without_python()):
        report = layer.python(counter(1), before=before, PYOPENCL_NO_CACHE=None)
        assert report.values == [[2, 3]]


@on_llvmpipe
def test_included_files_do_not_go_stale(layer, tmp_path):
    for name in ("early", "late dir", "other/late dir"):
        (tmp_path / name).mkdir(parents=True)
    job = {
        "code": f'#include "opencl-common.h"\n{COUNTER}',
        "options": '-cl-std=CL3.0 -I early -I "late dir"',
        "cwd": tmp_path,
    }
    (tmp_path / "late dir/opencl-common.h").write_text("#include <start.h>")
    (tmp_path / "late dir/start.h").write_text("#define START 10")
    (tmp_path / "other/late dir/opencl-common.h").write_text("#define START 40")
    assert layer.python(job).values == [[11, 12]]
    assert layer.python(job, before=layer.without_python()).values == [[11, 12]]
    optional = '#if __has_include("new.h")\n#define START 2\n#else\n#define START 1\n#endif\n'
    report = layer.python(
        job | {"files": {"late dir/start.h": "#define START 20"}},
        job,
        job | {"files": {"early/start.h": "#define START 30"}},
        job,
        job | {"cwd": tmp_path / "other"},
        optional + COUNTER,
        {"code": optional + COUNTER, "files": {"new.h": ""}},
    )
    assert [first for first, _ in report.values] == [21, 21, 31, 31, 41, 2, 3]


@on_llvmpipe
def test_damaged_entries_are_replaced(layer):
    jobs = [spirv(counter(start)) for start in range(4)]
    expected = [[start + 1, start + 2] for start in range(4)]
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(lambda _: layer.python(*jobs).values, range(2))) == [expected] * 2
    paths = layer.entries()
    sound = [path.read_bytes() for path in paths]
    damaged = [b"", sound[1][:-9], sound[2][:-1] + b"\xff", sound[0]]
    for path, content in zip(paths, damaged, strict=True):
        path.write_bytes(content)
    assert layer.python(*jobs).values == expected
    assert [path.read_bytes() for path in paths] == sound


def test_trimming_drops_what_was_read_longest_ago(tmp_path):
    for name, read_at in (("old", 1), ("new", 3), ("middle", 2)):
        cache.store(tmp_path / name, bytes(100))
        os.utime(tmp_path / name, (read_at, 0))
    cache.trim(tmp_path, 250)
    assert sorted(os.listdir(tmp_path)) == ["middle", "new"]


@on_llvmpipe
@pytest.mark.not_on_card("the device plays no part")
def test_one_helper_serves_a_process_and_ends_with_it(layer, tmp_path):
    done = layer.run(sys.executable, HERE / "lasting.py", layer.cache / "programs", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    helpers = [Path("/proc", number, "cmdline") for number in done.stdout.decode().split()]
    assert helpers
    deadline = time.monotonic() + 30
    for helper in helpers:
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            while helper.read_bytes():
                assert time.monotonic() < deadline
                time.sleep(0.05)


@on_llvmpipe
def test_without_a_home_the_cache_is_temporary(layer, tmp_path):
    cache = tmp_path / f"globargs-{os.geteuid()}" / "cache"
    cache.parent.mkdir(mode=0o700)
    layer.cache.rename(cache)
    homeless = {"HOME": "/dev/null/home", "XDG_CACHE_HOME": None, "TMPDIR": tmp_path}
    assert layer.python(counter(1), **homeless).values == [[2, 3]]
    assert len(list((cache / "programs").iterdir())) == 1
