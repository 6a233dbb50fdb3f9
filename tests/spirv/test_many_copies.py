"""A helper that is called with more combinations of spaces than it gets copies for."""

import itertools

import pytest

from globargs.pipeline import loading
from globargs.spirv.analysis import spaces
from tests.spirv.support import launch
from tests.support import passes, tools

CALLS = list(itertools.product("gsv", repeat=4))
SOURCE = """
NOINLINE __device__ void inner(int *a, int *b, int *c, int *d) { for (int i = 0; i < 2; i++) BODY; }
NOINLINE __device__ void outer(int *a, int *b, int *c, int *d) { inner(d, c, b, a); }
KERNEL k(int *g) {
    __shared__ int s[2];
    int v[2];
    s[0] = 1, s[1] = 2, v[0] = 3, v[1] = 4;
    CALLS
    g[2] = s[0], g[3] = s[1], g[4] = v[0], g[5] = v[1];
}""".replace("CALLS", "".join(f"outer({', '.join(call)});" for call in CALLS))
TRACEABLE = "a[i] = (b[i] + 3 * c[1 - i] + 5 * d[i] + 1) % 1009"
CHOOSING = "*(i ? a + 1 : a) = (b[i] + 3 * c[1 - i] + 5 * d[i] + 1) % 1009"


def expected():
    arrays = {"g": [0, 0], "s": [1, 2], "v": [3, 4]}
    for call, i in itertools.product(CALLS, range(2)):
        d, c, b, a = map(arrays.get, call)
        a[i] = (b[i] + 3 * c[1 - i] + 5 * d[i] + 1) % 1009
    return [*arrays["g"], *arrays["s"], *arrays["v"]]


@pytest.mark.drivers("llvmpipe")
@pytest.mark.parametrize(
    ("body", "budget", "is_inlined", "is_tagged"),
    [(TRACEABLE, 9000, True, False), (CHOOSING, 9000, False, False), (CHOOSING, 0, False, True)],
    ids=["inlined", "copied", "tagged"],
)
def test_values(driver, queue, monkeypatch, body, budget, is_inlined, is_tagged):
    import pyopencl

    monkeypatch.setattr(spaces, "_BUDGET", budget)
    bitcode = tools.compile_hip(SOURCE.replace("BODY", body), "-O0")
    modules = [loading.prepare(bitcode, passes.TARGETS["rusticl"]).module.to_bytes()]
    text = tools.spirv_dis(modules[0])
    assert (" Inline " in text, "%ulong_62" in text) == (is_inlined, is_tagged)
    if is_inlined and driver == "llvmpipe":
        modules.append(loading.prepare(modules[0], passes.TARGETS[driver]).module.to_bytes())
        assert "OpTypePointer Generic" not in tools.spirv_dis(modules[1])
    for module in modules:
        tools.spirv_val(module)
        assert launch(queue, pyopencl.Program(queue.context, module).build().k, 6) == expected()
