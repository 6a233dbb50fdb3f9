"""The manual's examples run, and print what it says that they print.

In a `console` block, `...` stands for any text. A comment on the line before a block may say
`needs hipcc`, or `not run:` and why.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from typing import NamedTuple

import pytest

from globargs.pipeline import order
from tests.support import drivers, hipcc
from tests.sycl import dpcpp

PAGES = sorted([*drivers.CHECKOUT.glob("*.md"), *drivers.CHECKOUT.glob("docs/*.md")])
_BLOCK = re.compile(r"(?:<!-- (.*) -->\n)?```(sh|console|python)\n((?s:.*?))```")


class Example(NamedTuple):
    remark: str
    language: str
    text: str


def examples(page):
    found = map(Example._make, _BLOCK.findall(page.read_text()))
    return [example for example in found if not example.remark.startswith("not run:")]


def shell(commands):
    # Here rusticl runs behind a loader of its own, which a native program has to be given.
    script = re.sub(r"(?m)(^|run )\./app", r"\1with-rusticl ./app", commands)
    script = script.replace("icpx -fsycl", shlex.join(map(str, (*dpcpp.ICPX, dpcpp.RPATH))))
    done = subprocess.run(
        ["sh", "-ec", script], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=300
    )
    return done.returncode, done.stdout.decode()


def check(example):
    if example.language == "python":
        subprocess.run([sys.executable, "-c", example.text], check=True, timeout=300)
    elif example.language == "sh":
        status, said = shell(example.text)
        assert status == 0, said
    for step in re.split(r"(?m)^\$ ", example.text)[1:] if example.language == "console" else ():
        command, _, stated = step.partition("\n")
        status, said = shell(command)
        pattern = ".*".join(map(re.escape, stated.strip().split("...")))
        assert re.fullmatch(pattern, said.strip(), re.S), said
        assert (status != 0) == ("error:" in stated or "will not run" in stated), said


@pytest.mark.drivers("llvmpipe")
@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_of_a_page(page, driver, tmp_path, monkeypatch):
    shutil.copytree(drivers.CHECKOUT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    settings = {"BE": "opencl", "DEVICE_TYPE": hipcc.DEVICE_TYPES[driver], "LOGLEVEL": "err"}
    for name, value in settings.items():
        monkeypatch.setenv(f"CHIP_{name}", value)
    if hipcc.HIPCC:
        monkeypatch.setenv(
            "PATH", os.pathsep.join([*os.get_exec_path(), os.path.dirname(hipcc.HIPCC)])
        )
    for example in examples(page):
        if hipcc.HIPCC or example.remark != "needs hipcc":
            check(example)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        titles = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]


def test_every_repair_is_described():
    page = (drivers.CHECKOUT / "docs/repairs.md").read_text()
    names = [row.name for row in (*order.SPIRV, *order.LLVM) if not row.step]
    assert [name for name in names if f"`{name}`" not in page] == []


def test_the_pass_that_internals_shows_is_the_real_one():
    page = (drivers.CHECKOUT / "docs/internals.md").read_text()
    assert (drivers.CHECKOUT / "globargs/spirv/passes/phi_edges.py").read_text() in page
