"""Seeded properties over the cases."""

import array
import random
import re

import pytest

import globargs
from globargs.spirv.binary.index import Index
from globargs.spirv.binary.search import Search
from tests.spirv import fuzz
from tests.spirv.support import NAMES, Case, module, with_directive
from tests.support import tools


def test_a_mutated_module_is_lowered_or_refused():
    generator = random.Random(1)
    seeds = [Case(name).assemble() for name in NAMES]
    seeds += map(fuzz.bundled, seeds[:3])
    outcomes = [fuzz.check(fuzz.mutate(generator.choice(seeds), generator)) for _ in range(1200)]
    assert 100 < sum(outcomes) < len(outcomes) - 100


def test_no_truncated_module_loses_its_kernel_silently():
    data = Case("wrapper").assemble()
    after_entry_point = data.index(b"k\0\0\0") + 4
    assert not any(fuzz.check(data[:size]) for size in range(after_entry_point, len(data)))
    assert not fuzz.check(module("", "%call = OpFunctionCall %void %lost"))


@pytest.mark.parametrize("name", with_directive("RUN"))
def test_the_numbers_of_ids_make_no_difference(name):
    """With small ids in a random order, literals keep equalling the ids that matter."""
    case = Case(name)
    code = re.sub(r"^;.*", "", case.text, flags=re.MULTILINE)
    ids = sorted(set(re.findall(r"%\w+", code)))
    expected = globargs.lower(case.assemble(), convert_all=True).report
    generator = random.Random(name)
    for _ in range(2):
        variables = re.findall(r"(%\w+) = Op(?:Variable|SpecConstantOp|PtrCastToGeneric)", code)
        generator.shuffle(ids)
        generator.shuffle(variables)
        numbers = {old: f"%{n}" for n, old in enumerate(dict.fromkeys(variables + ids), 1)}
        text = re.sub(r"%\w+", lambda found, numbers=numbers: numbers[found[0]], code)
        version = (case.says("Version") or ["1.2"])[0]
        data = tools.spirv_as(text, "--preserve-numeric-ids", version=version)
        result = globargs.lower(data, convert_all=True)
        tools.spirv_val(result.module)
        assert result.report == expected


@pytest.mark.parametrize("largest", [300, 1 << 17, 1 << 26])
def test_searches_find_what_reading_every_word_finds(largest):
    generator = random.Random(largest)
    pool = [generator.randrange(1, largest) for _ in range(400)]
    words = array.array("I", [0x07230203, 0x10000, 0, 1, 0, 3 << 16 | 14, 2, 2])
    for _ in range(600):
        words.extend([5 << 16 | 128, *generator.choices(pool, k=4)])  # OpIAdd
    index, ids = Index(words.tobytes()), set(pool[:40])
    starts = range(8, len(words), 5)
    expected = [(at, at + i, True) for at in starts for i in (3, 4) if words[at + i] in ids]
    assert index.mentions(ids, 8, len(words)) == expected
    search = Search(index, 8, len(words))
    for at in starts:
        equal = [p for p in range(8, len(words)) if words[p] == words[at + 2] and p != at + 2]
        assert [position for _, position in search.uses(at)] == equal
