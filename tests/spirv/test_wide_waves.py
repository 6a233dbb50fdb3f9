"""Warps of the width that a kernel requires, in waves that are wider."""

import re

import numpy
import pytest

import globargs
from globargs.model.quirks import Quirk
from globargs.stats import measure
from tests.spirv import kernels
from tests.support import tools

SOURCE = """
#define BUILT_IN __attribute__((overloadable, convergent))
BUILT_IN int __spirv_SubgroupShuffleINTEL(int, uint);
BUILT_IN int __spirv_SubgroupShuffleUpINTEL(int, int, uint);
BUILT_IN int __spirv_SubgroupShuffleDownINTEL(int, int, uint);
__attribute__((noinline)) int sum(int value) { return sub_group_reduce_add(value); }
#define PUT(...) *out++ = __VA_ARGS__;
__attribute__((intel_reqd_sub_group_size(WIDTH))) kernel void k(global int *in, global int *out) {
    int id = get_local_linear_id(), value = in[id];
    out += id * COUNT;
    ROWS
}
kernel void whole_wave(global int *out) { *out = sum(1) == get_sub_group_size(); }"""


def votes(values):
    return sum(int(each) % 2 << lane for lane, each in enumerate(values))


# By source, the result from the warp's values, the lane and the work-item's number.
EVERYONE = {
    "get_sub_group_local_id()": lambda warp, lane, _: lane,
    "get_sub_group_size()": lambda warp, *_: len(warp),
    "sum(value)": lambda warp, *_: sum(warp),
    "sub_group_reduce_min((float)value)": lambda warp, *_: min(warp),
    "sub_group_scan_inclusive_max(value)": lambda warp, lane, _: max(warp[: lane + 1]),
    "sub_group_scan_exclusive_add((long)value)": lambda warp, lane, _: sum(warp[:lane]),
    "!!sub_group_any(value > 990)": lambda warp, *_: max(warp) > 990,
    "!!sub_group_all(value > 10)": lambda warp, *_: min(warp) > 10,
    "sub_group_broadcast(value, 5)": lambda warp, *_: warp[5],
    "sub_group_shuffle(value, value % 7)": lambda warp, lane, _: warp[warp[lane] % 7],
    "sub_group_shuffle_xor(value, 3)": lambda warp, lane, _: warp[lane ^ 3],
    "__spirv_SubgroupShuffleINTEL(value, value % 7)": lambda warp, lane, _: warp[warp[lane] % 7],
    "sub_group_ballot(value & 1).x": lambda warp, *_: votes(warp),
    "sub_group_ballot(value & 1).y": lambda *_: 0,
}
ONLY_REAL_WAVES = {
    "get_sub_group_lt_mask().x": lambda warp, lane, _: (1 << lane) - 1,
    "sub_group_ballot_exclusive_scan(sub_group_ballot(value & 1))": (
        lambda warp, lane, _: votes(warp[:lane]).bit_count()
    ),
    "!!sub_group_inverse_ballot(sub_group_ballot(value & 1))": lambda warp, lane, _: warp[lane] % 2,
    "!!sub_group_non_uniform_all_equal(id / 8)": lambda warp, *_: len(warp) <= 8,
    "value & 1 ? sub_group_ballot(1).x : 0": lambda warp, lane, _: warp[lane] % 2 * votes(warp),
    "value & 1 ? !!sub_group_elect() : 0": (
        lambda warp, lane, _: votes(warp[: lane + 1]) == 1 << lane
    ),
    "value & 1 ? sub_group_broadcast_first(value) : 0": (
        lambda warp, lane, _: warp[lane] % 2 and next(each for each in warp if each % 2)
    ),
    "value & 1 ? sub_group_non_uniform_reduce_add(value) : 0": (
        lambda warp, lane, _: warp[lane] % 2 * sum(each for each in warp if each % 2)
    ),
}


def rows_for(width, items):
    def slid(warp, lane):
        return warp[lane] if 0 <= lane < width else -warp[lane % width]

    slides = {
        "__spirv_SubgroupShuffleUpINTEL(-value, value, 3)": lambda w, lane, _: slid(w, lane - 3),
        "__spirv_SubgroupShuffleDownINTEL(value, -value, 3)": lambda w, lane, _: slid(w, lane + 3),
    }
    return {
        **EVERYONE,
        **({} if items % width else slides),
        "get_sub_group_id()": lambda warp, lane, item: item // width,
        "get_max_sub_group_size()": lambda *_: width,
        "get_num_sub_groups()": lambda *_: -(-items // width),
        "work_group_scan_inclusive_add(1)": lambda warp, lane, item: item + 1,
    }


def compiled(rows, width):
    source = SOURCE.replace("ROWS", " ".join(f"PUT({row})" for row in rows))
    bitcode = tools.compile_opencl(source, f"-DWIDTH={width}", f"-DCOUNT={len(rows)}")
    return tools.translate(bitcode, "--spirv-ext=+SPV_INTEL_subgroups")


def with_waves_of_64(module):
    """The card then runs it as a chip does that has no other waves."""
    text = re.sub(r"SubgroupSize \d+", "SubgroupSize 64", tools.spirv_dis(module, "--raw-id"))
    return tools.spirv_as(text, "--preserve-numeric-ids", version="1.4")


def wrong_rows(queue, module, rows, width, block):
    items = numpy.prod(block)
    values = numpy.random.default_rng(2).integers(0, 1000, items, "i4")
    found = numpy.zeros((items, len(rows)), "u4")
    kernels.launch(queue, kernels.build(queue, module), block, values, found)
    warps = [values[item - item % width :][:width].tolist() for item in range(items)]
    return [
        source
        for column, (source, result) in zip(found.T, rows.items(), strict=True)
        if column.tolist() != [result(w, n % width, n) % (1 << 32) for n, w in enumerate(warps)]
    ]


@pytest.mark.drivers("amd")
@pytest.mark.parametrize(
    ("width", "block"), [(32, (128,)), (32, (13, 4, 2)), (16, (16, 7)), (8, (72,))]
)
def test_in_waves_of_32_and_of_64(queue, width, block):
    rows = rows_for(width, numpy.prod(block)) | ONLY_REAL_WAVES
    module = globargs.lower(compiled(rows, width), target="rusticl").module
    assert wrong_rows(queue, module, rows, width, block) == []
    module = with_waves_of_64(module)
    assert wrong_rows(queue, module, rows, width, block) == []
    is_whole = numpy.zeros(1, "i4")
    kernels.launch(queue, kernels.build(queue, module, "whole_wave"), (64,), is_whole)
    assert is_whole == 1


@pytest.mark.drivers("amd")
def test_waves_of_64_are_wrong_without_the_repair(queue):
    module = with_waves_of_64(compiled(EVERYONE, 32))
    assert "sum(value)" in wrong_rows(queue, module, EVERYONE, 32, (128,))


@pytest.mark.drivers("llvmpipe")
@pytest.mark.parametrize("width", [16, 32])
@pytest.mark.filterwarnings("error")
def test_what_was_repaired_ahead_of_time_runs_on_each_device(queue, width):
    rows = rows_for(width, 96)
    module = globargs.lower(compiled(rows, width), target="rusticl").module
    assert wrong_rows(queue, module, rows, width, (96,)) == []


@pytest.mark.drivers("radeonsi")
def test_only_a_chip_without_waves_of_32_pays(monkeypatch):
    module = compiled(["sub_group_shuffle(value, 3)", "sub_group_ballot(id).x", "sum(value)"], 32)

    def code_bytes(gpu):
        return measure.measure(module, gpu)["kernels"][0]["code_bytes"]

    repaired = code_bytes("navi31"), code_bytes("vega20")
    trusting = measure.RADEONSI._replace(quirks=measure.RADEONSI.quirks - {Quirk.WIDE_WAVES})
    monkeypatch.setattr(measure, "RADEONSI", trusting)
    assert repaired[0] == code_bytes("navi31")
    assert repaired[1] > code_bytes("vega20")
