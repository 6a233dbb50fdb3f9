import json
import struct
import zlib
from pathlib import Path

import numpy
import pytest

import globargs
from globargs.model import manifest
from globargs.runtime import Program
from tests.spirv.support import launch

FIXTURES = Path(__file__).with_name("fixtures")
TABLE = "__globargs_manifest_0"


def written_by_hand(globals_, data=b"", version=1, pack=None):
    """From docs/format.md alone."""
    document = {"pointer_size": 8, "stable_addresses": True, "pack": pack, "snapshots": {}}
    text = json.dumps(document | {"globals": globals_}).encode()
    header = struct.pack("<III", version, len(text), zlib.crc32(text + data))
    return {TABLE: b"GLOBARGS" + header + text + data}


def test_the_documented_format_is_what_is_read():
    entries = [
        {"name": "a", "size": 16, "align": 8, "offset": 8, "runs": [[2, 3]]},
        {"name": "p", "size": 8, "align": 8, "address_offset": 0, "relocations": [[0, "a", -1]]},
    ]
    tables = written_by_hand(entries, b"xyz", pack={"name": "pack", "size": 24, "align": 8})
    assert manifest.decode(tables).blocks() == [
        ("p", 8, 8, ((), ((0, "pack", 7),), ())),
        ("pack", 24, 8, (((10, b"xyz"),), ((0, "p", 0),), ())),
    ]


@pytest.mark.parametrize(
    "change",
    [
        {"size": -1},
        {"size": "8"},
        {"align": 3},
        {"runs": [[7, 2]]},
        {"runs": [[0, 1]]},
        {"relocations": [[1, "a", 0]]},
        {"relocations": [[0, "missing", 0]]},
        {"offset": 0},
    ],
    ids=str,
)
def test_a_range_that_a_runtime_could_not_trust_is_refused(change):
    entry = {"name": "a", "size": 8, "align": 8, "runs": [[0, 2]]}
    assert manifest.decode(written_by_hand([entry], b"xy"))
    with pytest.raises(globargs.Error, match="damaged"):
        manifest.decode(written_by_hand([entry | change], b"xy"))


def test_a_changed_byte_is_noticed():
    table = written_by_hand([{"name": "a", "size": 1, "align": 1, "runs": [[0, 1]]}], b"x")[TABLE]
    with pytest.raises(globargs.Error, match="damaged"):
        manifest.decode({TABLE: table[:-1] + b"y"})


def test_a_later_version_asks_for_an_upgrade():
    with pytest.raises(globargs.Error, match="upgrade globargs"):
        manifest.decode(written_by_hand([], version=manifest.VERSION + 1))


@pytest.mark.parametrize("version", range(1, manifest.VERSION + 1))
def test_a_module_of_each_released_version_still_runs(queue, version):
    module = (FIXTURES / f"manifest_v{version}.spv").read_bytes()
    program = Program(queue.context, module, lower=False).build()
    assert launch(queue, program.walk, 3, dtype="int64") == [21, ord("b"), 7]
    assert launch(queue, program.walk, 3, dtype="int64") == [22, ord("b"), 7]
    assert launch(queue, program.count, 1, dtype="int64") == [5]
    assert program.globals["counter"].read(queue, numpy.int64).tolist() == [6]
    assert program.count.snapshot(queue).ran
    program.reset(queue)
    assert launch(queue, program.walk, 3, dtype="int64") == [21, ord("b"), 7]
    assert globargs.lower(module, convert_all=True).module == module
