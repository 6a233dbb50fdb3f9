"""The matrix and the random programs have to be able to fail."""

import sys

import pytest

from globargs.model import manifest
from tests.harness import matrix, programs, random_run, replay, runner
from tests.harness.cells import BUILDS, Cell, Column
from tests.harness.prepare import prepare
from tests.harness.runner import Exchange, Job
from tests.support import tools

# Answers every command with its last word, and obeys the name of the module it is asked to load.
UNSTEADY_HOST = """
import os, sys
poisoned = False
for line in sys.stdin:
    word = line.split()[-1]
    if line.startswith("load") and (word.endswith("crash") or poisoned):
        os.abort()
    poisoned |= word.endswith("poison")
    print("\\n@@ ok", word if line.startswith("launch") else "", flush=True)
"""


def outcomes_on_unsteady_host(folder, *jobs):
    by_job = runner.run([sys.executable, "-c", UNSTEADY_HOST], jobs, folder, 1)
    return [by_job[job] for job in jobs]


def job(module, exchange=Exchange("launch 07", "07"), refusal=None):  # noqa: B008
    return Job("runtime", module, False, (exchange,), refusal)


def test_a_crash_is_blamed_on_its_own_cell_and_the_rest_still_run(tmp_path):
    before, crash, after = outcomes_on_unsteady_host(tmp_path, job("a"), job("crash"), job("b"))
    assert (before.status, crash.status, after.status) == ("ok", "WRONG", "ok")
    assert "ended with -6" in crash.detail


def test_a_crash_that_needs_an_earlier_cell_names_it(tmp_path):
    _, victim = outcomes_on_unsteady_host(tmp_path, job("poison"), job("victim"))
    assert victim.status == "WRONG"
    assert "passes alone, but after ['poison']" in victim.detail


@pytest.mark.parametrize(
    ("wrong", "detail"),
    [
        (job("a", Exchange("launch 07", "08")), "word 0 is 7, not 8"),
        (job("a", Exchange("launch 07", "07", "hello")), "printed '', not 'hello'"),
        (job("a", refusal="extern"), "should have been refused"),
    ],
)
def test_any_other_answer_is_wrong(wrong, detail, tmp_path):
    (outcome,) = outcomes_on_unsteady_host(tmp_path, wrong)
    assert outcome.status == "WRONG"
    assert detail in outcome.detail


def test_the_oracle_rejects_undefined_behaviour(tmp_path):
    source = "//! launch k(2)\n__device__ int a[2]; KERNEL k(long *out, int i) { *out = a[i]; }"
    cell = Cell("overrun", BUILDS[0], Column("llvm", "all"), "llvmpipe")
    outcome = prepare(programs.parse("overrun.hip", source), [cell], tmp_path)[cell]
    assert outcome.status == "WRONG"
    assert "oracle exited" in outcome.detail


@pytest.mark.drivers("llvmpipe")
@pytest.mark.parametrize("route", ["llvm", "spirv"])
def test_random_programs_notice_relocations_that_lose_their_addend(route, monkeypatch, tmp_path):
    encode = manifest.encode

    def lose_addend(variable):
        relocations = tuple(found._replace(addend=0) for found in variable.image.relocations)
        return variable._replace(image=variable.image._replace(relocations=relocations))

    def encode_wrongly(right):
        variables = {name: lose_addend(variable) for name, variable in right.globals.items()}
        return encode(right._replace(globals=variables))

    monkeypatch.setattr(manifest, "encode", encode_wrongly)
    prepared = {}
    for seed in range(4):
        program, cell = random_run.choose(seed, route, "llvmpipe")
        prepared |= prepare(program, [cell._replace(column=Column(route, "all"))], tmp_path)
    details = [outcome.detail for outcome in matrix.run_all(prepared, tmp_path, 1).values()]
    assert any(detail.startswith("step") and " is " in detail for detail in details), details


@pytest.mark.drivers("llvmpipe")
def test_saved_cells_replay_with_no_compiler(monkeypatch, tmp_path):
    (program,) = (found for found in programs.load_all() if found.name == "pointer_plain")
    cells = [
        Cell(program.name, BUILDS[1], Column("spirv", m), "llvmpipe") for m in ("as-is", "all")
    ]
    replay.save(prepare(program, cells, tmp_path), tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    printed = tools.run(sys.executable, "-m", "tests.harness.replay", tmp_path).decode()
    assert "2 cells: 0 WRONG, 1 ok, 1 refused" in printed
