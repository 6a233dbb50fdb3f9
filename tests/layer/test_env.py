"""`globargs env`: the settings, and what they must outlast."""

import os
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.layer.test_command import refusal, variables
from tests.layer.test_programs import PLAIN, counter
from tests.support import drivers, tools


def printed(layer, *words, **more):
    more.setdefault("XDG_DATA_HOME", layer.folder / "data")
    return tools.cli("env", *words, cwd=layer.folder, env=layer.environment(**more))


def settings(layer, **more):
    done = printed(layer, "--format", "plain", **more)
    assert done.returncode == 0, done.stderr
    return dict(line.split("=", 1) for line in done.stdout.decode().splitlines())


def test_each_format_carries_any_value(layer):
    awkward = "a b'c\"d$e%f\\g.so"
    plain = settings(layer, OPENCL_LAYERS=awkward)
    assert plain["OPENCL_LAYERS"].split(":")[:-1] == [awkward]
    assert plain["SYCL_DEVICE_ALLOWLIST"] == ""
    script = printed(layer, OPENCL_LAYERS=awkward).stdout + b"exec env -0"
    in_shell = variables(subprocess.run(["sh"], input=script, capture_output=True))
    assert {name: in_shell[name] for name in plain} == plain
    unit = printed(layer, "--format", "systemd", OPENCL_LAYERS=awkward).stdout.decode()
    assert "%f" not in unit.replace("%%", "")
    assert shlex.split(unit.replace("%%", "%")) == [
        f"Environment={n}={v}" for n, v in plain.items()
    ]


def test_the_settings_do_not_pile_up(layer):
    once = settings(layer)
    assert settings(layer, **once) == once
    under_run = variables(layer.run("env", "-0", **once))
    assert under_run["OPENCL_LAYERS"] == variables(layer.run("env", "-0"))["OPENCL_LAYERS"]


def test_a_folder_that_lasts_is_needed(layer):
    done = printed(layer, XDG_DATA_HOME=None, HOME="/dev/null/home")
    assert "set XDG_DATA_HOME" in refusal(done)
    assert not done.stdout


@pytest.mark.drivers("llvmpipe")
@pytest.mark.not_on_card("the device plays no part")
def test_they_outlast_a_reboot_an_upgrade_and_the_cache(layer, tmp_path):
    installed, runtime = tmp_path / "packages/globargs", tmp_path / "runtime"
    shutil.copytree(drivers.CHECKOUT / "globargs", installed)
    layer.variables |= {"XDG_RUNTIME_DIR": runtime}
    kept = settings(layer, PYTHONPATH=installed.parent)

    def start():
        return layer.python(counter(1), under_layer=False, **kept)

    assert start().values == [[2, 3]]
    shutil.rmtree(runtime)
    shutil.rmtree(layer.cache / "programs")
    assert start().values == [[2, 3]]
    assert len(layer.entries()) == 1

    shutil.rmtree(layer.cache)
    kept["GLOBARGS_LAYER_HELPER_CFLAGS"] = "-O0"
    with open(installed / "layer/c/dispatch.c", "a") as file:
        file.write('__attribute__((constructor)) static void hi(void) { fputs("new C", stderr); }')
    serve = installed / "layer/helper/serve.py"
    serve.write_text(
        serve.read_text().replace('notice = "".join(', 'notice = "new Python" + "".join(')
    )
    report = start()
    assert report.values == [[2, 3]]
    assert "new C" in report.errors
    assert "new Python" in report.errors


@pytest.mark.drivers("llvmpipe", "pocl")
def test_only_a_program_on_rusticl_needs_globargs(layer, driver):
    kept = settings(layer) | {"GLOBARGS_LAYER_PYTHON": os.path.join(sys.executable, "absent")}
    report = layer.python(PLAIN, under_layer=False, **kept)
    assert report.values == [[5, 5]]
    assert ("run `globargs env` again" in report.errors) == (driver != "pocl")
