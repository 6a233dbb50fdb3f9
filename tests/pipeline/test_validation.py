"""No invalid module is blessed, and the right party is blamed.

ci/on host python -m tests.pipeline.test_validation COUNT
"""

import collections
import json
import random
import struct
import sys
import zlib

import pytest

import globargs
from globargs.model.module import MAX_BYTES
from globargs.spirv.binary import op
from globargs.spirv.binary.index import Index
from globargs.spirv.passes import repeated_decorations
from globargs.support.errors import Bug
from tests.spirv import fuzz, support
from tests.spirv.test_passes import PATHS, Example
from tests.support import passes, tools
from tests.support.drivers import CHECKOUT
from tests.support.passes import is_valid

HISTOGRAM = (CHECKOUT / "examples/histogram.spv").read_bytes()


def judge_damaged(count):
    """What becomes of seeded modules that spirv-val rejects."""
    seeds = [Example(path).assemble() for path in PATHS]
    seeds = [*filter(is_valid, seeds), *[HISTOGRAM] * 10]
    pick, verdicts = random.Random(1), collections.Counter()
    while verdicts.total() < count:
        damaged = fuzz.mutate(pick.choice(seeds), pick)
        if is_valid(damaged):
            continue
        try:
            repaired = globargs.lower(damaged, target="rusticl").module
            verdicts["mended" if is_valid(repaired) else "blessed"] += 1
        except Bug as bug:
            verdicts[f"taken for our fault: {bug}"] += 1
        except globargs.Error:
            verdicts["refused"] += 1
    return verdicts


def test_no_damaged_module_is_blessed():
    assert judge_damaged(60).keys() <= {"refused", "mended"}


def test_a_fault_behind_one_that_compilers_make_is_still_the_inputs():
    index = Index(HISTOGRAM)
    cast, array = index.code(op.PtrCastToGeneric)[0], next(iter(index.each(op.TypeArray))).id
    damaged = bytearray(HISTOGRAM)
    struct.pack_into("<I", damaged, 4 * (cast + 1), array)
    assert not is_valid(HISTOGRAM)
    with pytest.raises(globargs.Error, match="PtrCastToGeneric") as raised:
        globargs.lower(bytes(damaged), target="rusticl")
    assert not isinstance(raised.value, Bug)


@pytest.fixture
def mistyped(tmp_path):
    """Its ids are in order, so only the validator can tell."""
    path = tmp_path / "bad.spv"
    path.write_bytes(support.module("%one = OpConstant %int 1", "%sum = OpFAdd %int %one %one"))
    return path


@pytest.mark.parametrize("command", ["inspect", "lower"])
def test_invalid_input_is_refused(mistyped, command):
    done = tools.cli(command, "--target", "rusticl", mistyped)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, b"", 1)
    assert done.stderr.startswith(f"{mistyped}: error: is not valid SPIR-V")
    assert [path.name for path in mistyped.parent.iterdir()] == ["bad.spv"]


def test_without_the_validator_the_verdict_says_so(mistyped):
    with tools.without("spirv-val"):
        done = tools.cli("inspect", "--target", "rusticl", mistyped)
        report = json.loads(tools.cli("inspect", "--target", "rusticl", "--json", mistyped).stdout)
    assert done.stdout.endswith(b"if it is valid SPIR-V, which was not checked.\n")
    assert "install spirv-tools" in done.stderr
    assert report["validated"] is False
    assert globargs.lower(HISTOGRAM, target="rusticl").report["validated"] is True


def test_an_undefined_id_is_found_even_without_the_validator():
    undefined = support.module("", "%sum = OpIAdd %int %nowhere %nowhere")
    with tools.without("spirv-val"), pytest.raises(globargs.Error, match="used but not defined"):
        globargs.lower(undefined, target="rusticl")


def test_a_name_that_recurs_is_still_checked():
    names = 'OpName %out "same"\nOpName %k "same"\n'
    assert globargs.lower(support.module("", notes=names), target="rusticl").report["validated"]
    dangling = support.module("", notes=f'{names}OpName %nowhere "same"')
    with pytest.raises(globargs.Error, match="not valid SPIR-V"):
        globargs.lower(dangling, target="rusticl")


def test_a_pass_that_breaks_a_module_is_our_fault(monkeypatch):
    def breaking(program, target):
        program.editor.add(op.Capability, 9999)
        return True

    valid = globargs.lower(HISTOGRAM, target="rusticl").module
    monkeypatch.setattr(repeated_decorations, "run", breaking)
    monkeypatch.setattr(passes, "is_valid", lambda module: False)  # Or the tests notice it first.
    with pytest.raises(Bug, match="valid input became invalid"):
        globargs.lower(valid, target="rusticl")


def test_a_module_past_the_limit_is_refused_unread():
    start = zlib.compress(b"__CLANG_OFFLOAD_BUNDLE__")
    header = struct.pack("<4sHHII8s", b"CCOB", 2, 0, 24 + len(start), MAX_BYTES + 1, bytes(8))
    for data in header + start, HISTOGRAM.ljust(MAX_BYTES + 4, b"\0"):
        with pytest.raises(globargs.Error, match="at most 256 MiB"):
            globargs.lower(data)


if __name__ == "__main__":
    print(judge_damaged(int(sys.argv[1])))
