"""`globargs doctor --test`, from a wheel."""

import json
import os
import re
import subprocess
import sys
import zipfile

import pytest

from globargs import cli
from globargs.checks import repairs
from globargs.pipeline import order
from tests.test_project import wheel  # noqa: F401

on_a_device = pytest.mark.drivers("llvmpipe")


@pytest.fixture
def installed(wheel, tmp_path):  # noqa: F811
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    return tmp_path / "site"


def doctor(installed, *arguments, **variables):
    done = subprocess.run(
        [sys.executable, "-m", "globargs", "doctor", "--test", *arguments],
        env={**os.environ, "PYTHONPATH": str(installed), **variables},
        cwd=installed.parent,
        stdout=subprocess.PIPE,
        text=True,
        timeout=1200,
    )
    return done.returncode, done.stdout


@on_a_device
def test_it_passes(installed):
    status, output = doctor(installed, "--json")
    (device,) = json.loads(output)["devices"]
    assert [check for check in device["checks"] if check["status"] != "right"] == []
    assert status == 0 and len(device["checks"]) > 300
    assert {"repairs", "managed memory", "wide blocks"} < {c["group"] for c in device["checks"]}


@on_a_device
def test_it_fails_when_a_repair_is_switched_off(installed, driver):
    name = "unfused_math" if driver == "llvmpipe" else "double_precision"
    with (installed / "globargs/pipeline/order.py").open("a") as file:
        file.write(f"SPIRV = tuple(row for row in SPIRV if row.name != {name!r})\n")
    status, output = doctor(installed, f"{name}|phi_edges")
    assert status == 1
    assert re.search(rf"\nrepairs +1 +1\nwrong: {name}: .*\n1 of 2 are right", output), output


@pytest.mark.drivers("amd")
def test_it_tells_whose_carry_the_card_has(installed):
    status, output = doctor(installed, "s_lshl1_add_u32", AMD_CARD_SHIFT_CARRIES="1")
    assert status == 1 and re.search("wrong: .*s_lshl1_add_u32", output)


def test_it_has_a_check_for_each_repair_that_needs_no_chipstar():
    checked = {name.partition(".")[0] for name in repairs.names()}
    assert {row.name for row in order.SPIRV if not row.step} - checked == {"compact"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--test"], "rusticl has no device"),
        (["--test", "nothing of the kind"], "no check has"),
        (["--test", "("], "no regular expression"),
        (["--json"], "goes with --test"),
    ],
)
def test_a_mistake_gets_one_message(arguments, message, capfd):
    assert cli.main(["doctor", *arguments]) == 1
    output, errors = capfd.readouterr()
    assert not output and message in errors and errors.count("\n") == 1
