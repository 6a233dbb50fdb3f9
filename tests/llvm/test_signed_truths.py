import pytest

import globargs
from globargs.runtime import Program
from tests.spirv.support import launch
from tests.support import tools

SOURCE = """
typedef int Pair __attribute__((ext_vector_type(2)));
typedef float Floats __attribute__((ext_vector_type(2)));
KERNEL k(float *out) {
    Pair zeros = {int(out[2]), int(out[3])};
    out[0] = -(out[0] < 1);
    out[1] = int(out[1] < 1);
    *(Floats *)(out + 2) = __builtin_convertvector(zeros == Pair{0, 1}, Floats);
}
"""


@pytest.mark.drivers("llvmpipe")
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_from_bitcode_the_sign_is_kept(queue, level):
    lowered = globargs.lower(
        tools.compile_hip(SOURCE, level), target="rusticl", output_format="spv"
    )
    assert lowered.warnings == []
    kernel = Program(queue.context, lowered.module).build().k
    assert launch(queue, kernel, 4, dtype="float32") == [-1, 1, -1, 0]


def test_once_translated_it_gets_a_warning():
    (warning,) = globargs.lower(
        tools.translate(tools.compile_hip(SOURCE)), target="rusticl"
    ).warnings
    assert "'k' converts a comparison to a float" in warning
