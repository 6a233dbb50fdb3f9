"""A kernel that is built again for a large work-group."""

import pytest

from globargs.layer.helper.variants import Variants
from globargs.spirv import surgery
from globargs.spirv.binary.index import Index
from tests.support import tools

SOURCE = """
__attribute__((noinline)) int for_both(int x) { return x * 3; }
__attribute__((noinline)) int for_second(int x) { return for_both(x) + 1; }
kernel void first(global int *restrict out) { *out = for_both(*out); }
kernel void second(global int *restrict out) { *out = for_second(*out); }
"""


@pytest.mark.parametrize("flags", [["-O0"], ["-O2"], ["-O0", "-g"]], ids=" ".join)
def test_a_variant_is_valid_and_holds_only_its_own_code(flags):
    variants = Variants(tools.translate(tools.compile_opencl(SOURCE, *flags)))
    for name in "first", "second":
        module = variants.make(name, (1024, 1, 1))
        if "-g" not in flags:  # llvm-spirv's debug information is invalid to begin with.
            tools.spirv_val(module)
        assert list(surgery.kernels(Index(module))) == [name]
        assert "LocalSize 1024 1 1" in tools.spirv_dis(module)
        assert (b"for_second" in module) == (name == "second" or "-g" in flags)
