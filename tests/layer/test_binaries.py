"""A program's own cache may hold binaries from the bare driver, or from another globargs."""

import hashlib

import pytest

from globargs.layer.helper import wire
from tests.layer.test_programs import PLAIN, counter

pytestmark = pytest.mark.drivers("llvmpipe")

# Whether `tgamma` is further from 29 factorial than OpenCL allows.
GAMMA = """kernel void k(global long *out) {
    *out = abs_diff(as_int(tgamma(get_global_id(0) + 30.0f)), as_int(8.841761993739701e30f)) > 16;
}"""
RIGHT = [0, 0]
OTHER = "another globargs"


def binaries(report):
    return [result["binary"] for result in report.results]


def as_of_early_releases(binary):
    """They name no globargs, and hold no original."""
    checked = binary[48 : binary.index(wire.pack([OTHER.encode() + b"\0"]))]
    checked += wire.pack([b"\0", b""])
    return binary[:8] + wire.pack([48 + len(checked)]) + hashlib.sha256(checked).digest() + checked


def test_the_bare_drivers_are_repaired(layer):
    bare = layer.python(GAMMA, PLAIN, under_layer=False)
    assert bare.values[0] != RIGHT
    report = layer.python(*binaries(bare))
    assert report.values == [RIGHT, [5, 5]]
    assert binaries(report)[1] == binaries(bare)[1]


def test_those_of_another_globargs_are_repaired_afresh(layer):
    made = layer.python(counter(1), GAMMA, before=["env", f"GLOBARGS_LAYER_IDENTITY={OTHER}"])
    stale = [*binaries(made), *map(as_of_early_releases, binaries(made))]
    report = layer.python(*stale)
    assert report.values == [[2, 3], RIGHT] * 2
    # With globals and without its original, it can only be taken as it is.
    kept = [new == old for new, old in zip(binaries(report), stale, strict=True)]
    assert kept == [False, False, True, False]
    assert report.errors.count("lacks newer repairs") == 1
