import contextlib
import random

import globargs
from tests.llvm import fuzz
from tests.support import tools


def test_mutated_text_is_lowered_or_refused():
    generator = random.Random(1)
    seeds = list(fuzz.seeds())
    lowered = sum(fuzz.check(fuzz.mutate(seed, generator)) for seed in seeds for _ in range(60))
    assert 100 < lowered < 60 * len(seeds)


def test_corrupt_bitcode_is_lowered_or_refused():
    generator = random.Random(2)
    module = tools.compile_hip("__device__ int n = 1; KERNEL k(int *out) { *out = n++; }")
    lowered = 0
    for _ in range(40):
        corrupt = bytearray(module)
        corrupt[generator.randrange(len(module))] ^= 1 << generator.randrange(8)
        with contextlib.suppress(globargs.Error):
            globargs.lower(corrupt)
            lowered += 1
    assert 0 < lowered < 40
