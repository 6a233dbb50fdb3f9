"""The part of the sweep that CI runs. `ci/sweep` runs all of it."""

import random
import re

import numpy as np
import pytest

from globargs.checks import batch, cases, selection, sweep, types
from globargs.checks.code import Case
from globargs.checks.device import HANG, Device
from globargs.checks.types import BOOL, I32, I64
from tests.checks import make_enumerants
from tests.checks.make_evidence import SEED, covered

on_a_device = pytest.mark.drivers("llvmpipe")
_PATIENCE = 120


@pytest.fixture(scope="module")
def device():
    with Device(0, 0, _PATIENCE) as opened:
        yield opened


def every_case(pattern):
    return [c for family in cases.FAMILIES.values() for c in family() if re.search(pattern, c.name)]


def not_right(device, chosen):
    results = list(sweep.run(device, chosen, SEED))
    assert sorted(result.name for result in results) == sorted(case.name for case in chosen)
    return [result for result in results if result.status != "right"]


@on_a_device
@pytest.mark.parametrize("family", cases.FAMILIES)
def test_all_that_the_table_of_evidence_holds(device, family):
    assert not_right(device, covered(family)) == []


@on_a_device
def test_some_vectors(device):
    assert not_right(device, random.Random(SEED).sample(every_case("xN"), 40)) == []


@on_a_device
def test_what_cannot_run_is_refused(device, driver):
    chosen = [
        case
        for case in every_case(selection.REFUSED)
        if not re.search("[if](8|16|64)|xN", case.name)
    ]
    refused = {result.name: result.status for result in not_right(device, chosen)}
    runs_quads = driver != "llvmpipe"
    names = [case.name for case in chosen if not (runs_quads and "Quad" in case.name)]
    assert refused == dict.fromkeys(names, "refused")


def _wrong(code):
    value, numbers = code.sample(I32)
    code.expect(value, numbers + (np.arange(code.items)[:, None] == 200))


def _crash(code):
    nowhere = code.op("ConvertUToPtr", types.pointer("global", I32), code.hidden(I64, 4096))
    code.do("Store", nowhere, code.word(1))


def _hang(code):
    """llvmpipe ends any loop after a while, but not a nest of them."""
    flag = code.start(code.column(I32))
    tops = code.names(4)
    for top in tops:
        code.go_to(top)
    for top in reversed(tops):
        (after,) = code.names(1)
        goes_on = code.op("INotEqual", BOOL, code.op("Load", I32, flag, "Volatile"), code.word(0))
        code.do("BranchConditional", goes_on, top, after)
        code.begin(after)


@on_a_device
def test_a_crash_and_a_wrong_value_fail_only_their_own_cases(device):
    chosen = [*every_case("^OpIAdd i32$"), Case("wrong", _wrong), Case("crash", _crash)]
    found = {name: (status, detail) for name, status, detail in not_right(device, chosen)}
    assert found.keys() == {"wrong", "crash"}
    assert found["wrong"][0] == "wrong" and found["wrong"][1].endswith("(1 of 256 wrong)")
    assert found["crash"][0] == "failed" and found["crash"][1].startswith("crashed")


@on_a_device
@pytest.mark.not_on_card("the card itself ends a wave that does not")
def test_a_hang_is_ended(device):
    device.seconds = 2
    reply = device.run(batch.job([sweep.written(Case("hang", _hang), SEED)]))
    device.seconds = _PATIENCE
    assert reply.said.startswith(HANG)
    assert not_right(device, every_case("^OpIAdd i32$")) == []


def test_names_are_unique():
    names = [case.name for case in every_case("")]
    assert len(set(names)) == len(names)


def test_the_enumerants_are_those_of_the_grammar():
    assert make_enumerants.PATH.read_text() == make_enumerants.generate()
