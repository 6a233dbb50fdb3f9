"""No pass leaves work for one before it, so `wrap` and then `run` repair nothing twice."""

import pytest

from globargs.pipeline import flow
from globargs.wrap.steps import REQUEST
from tests.spirv.test_passes import PATHS, Example
from tests.support import passes, tools

# What `wrap` leaves to `run`, as it depends on the device.
FOR_ONE_DEVICE = {
    "llvmpipe": {"barriers", "guarded_loads", "implied_warps", "warps"},
    "radeonsi": {"float_sums", "float_order", "plain_addresses"},  # The first adds sums.
}
MIXED = """
__device__ float __spirv_ocl_fmod(float, float);
__device__ double __spirv_ocl_remainder(double, double);
__device__ double __spirv_ocl_tgamma(double);
__device__ double __spirv_ocl_sin(double);
__device__ float __spirv_GroupFAdd(int, int, float);
__device__ double __spirv_GroupNonUniformShuffleXor(int, double, unsigned);
__device__ float __spirv_AtomicFAddEXT(float *, int, int, float);
extern "C" __device__ void *malloc(size_t);
extern "C" __device__ void free(void *);
__device__ double table[4] = {1, 2, 3, 4};
__device__ double walk(double *p, int n) { return n ? *p / walk(p + 1, n - 1) + walk(p, 1) : 1; }

KERNEL k(float *f, double *d, int n, const char *text) {
    __shared__ double tile[64];
    double own[4] = {d[0], d[1]}, *place = n & 1 ? tile : n & 2 ? own : (double *)malloc(64);
    for (int i = 0; i < n; i++) *place++ = __spirv_ocl_remainder(d[i], table[i & 3]);
    barrier(1);
    f[0] = __spirv_ocl_fmod(f[1], f[2]) / f[3] + (float)__spirv_ocl_tgamma(*place);
    d[0] = __spirv_GroupNonUniformShuffleXor(3, __spirv_ocl_sin(walk(place, n)), 1);
    __spirv_AtomicFAddEXT(f + 4, 1, 0, __spirv_GroupFAdd(2, 0, f[5]) + (char)f[6]);
    printf("%*d %s %f\\n", n, n, text, f[0]);
    free(d);
}"""


def repair(module, target, abi=None):
    request = REQUEST._replace(target=passes.TARGETS[target], abi=abi)
    module, product = flow.run(module, "spv", "spv", request)
    assert not product.obstacles
    return module, {each.name for each in product.repairs}


def check(module, abi=None):
    wrapped, _ = repair(module, "rusticl", abi)
    assert repair(wrapped, "rusticl") == (wrapped, set())
    for device, allowed in FOR_ONE_DEVICE.items():
        assert repair(wrapped, device)[1] <= allowed, device


@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)
def test_the_file_of_each_pass(path):
    example = Example(path)
    check(example.assemble(), example.says("ABI"))


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_many_repairs_in_one_kernel(level):
    bitcode = tools.compile_hip(MIXED, level)
    extensions = "+SPV_EXT_shader_atomic_float_add,+SPV_EXT_relaxed_printf_string_address_space"
    check(tools.translate(bitcode, f"--spirv-ext={extensions}"))
