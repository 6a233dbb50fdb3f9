import pytest

from globargs.runtime import Program
from tests.spirv.support import launch
from tests.support import tools

SOURCE = """
typedef int Pair __attribute__((ext_vector_type(2)));
__device__ Pair pair = {7, 8};
KERNEL k(Pair *out) { out[0] = pair.xx; }
"""


@pytest.mark.drivers("llvmpipe")
def test_the_first_element_of_a_loaded_vector_is_spread(queue):
    bitcode = tools.compile_hip(SOURCE, llvm=22)
    assert "load <1 x i32>" in tools.llvm_dis(bitcode, llvm=22)
    assert launch(queue, Program(queue.context, bitcode).build().k, 2, dtype="int32") == [7, 7]
