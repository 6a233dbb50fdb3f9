"""Unified shared memory, under AddressSanitizer. The programs in usm/ hold the checks."""

import pytest

from tests.layer.conftest import HERE, SANITIZED, compile_c

pytestmark = pytest.mark.drivers("llvmpipe")


def run(layer, name, *words, **options):
    flags = (*SANITIZED, "-Wno-unused", "-I", HERE / "usm", "-pthread", "-lOpenCL")
    program = compile_c(f"usm/{name}.c", *flags)
    return layer.sanitized(program, HERE / "usm/kernels.cl", *map(str, words), **options)


@pytest.mark.parametrize(("seed", "threads"), [(1, 1), (2, 3)])
def test_random_work_agrees_with_plain_arrays(layer, seed, threads):
    run(layer, "model", seed, 500, threads)
