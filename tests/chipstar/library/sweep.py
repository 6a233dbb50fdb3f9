"""Calls functions on seeded values in a generated HIP program, and judges what comes back.

Each family says which functions it `covers`, and gives for one of them its `call`, its `packed`
arguments and its `mistakes`. A mistake is (arguments, result, what it should be).
"""

import re

from tests.chipstar.library import atomics, declared, shuffles, values, votes
from tests.chipstar.library.rows import CALLS, ROW
from tests.support import hipcc, tools

_FAMILIES = (atomics, shuffles, votes, values)
# rusticl spends longer on a kernel than on a function in it.
_IN_ONE_KERNEL = 12
DIRECTED = r"__([fd](add|sub|mul|div|rcp|sqrt)|fmaf?|fmaf_ieee)_r[duz]"
_LEFT_OUT = {
    "textures, which need images": r"tex[123]D\w*\(|map(Elem|From)\(",
    "not HIP's: OpenCL's, or chipStar's own": r"native_|r?hadd\(|mul(24|_hi)|divide|\w+\(api_half"
    r"|__clamp_01|__builtin_|atomic(Inc|Dec)\([^,]*$|nan\(u|sincos\(\w+, \w+ \*\)",
    "no result that follows from arguments": r"__sync(threads|warp)\(|__threadfence|__lane_id"
    r"|(wall_)?clock|atomicAddNoRet|nanf?\(",
    "they only move data": r"make_(?!half)[a-z]+[1-4]\(|__ldg\(const (signed char|[a-z]+[24]) ",
    "chipStar refuses it": r"__activemask",
    "`wrap` warns that they round to nearest": DIRECTED,
    "other tests have them": r"__assert_fail|abort|printf|malloc|free|new|delete|mem(cpy|set)",
    "templates, which call a swept function": r"\w+\(__T1|isunordered",
}

_MAIN = """
int main(int, char **files) {
    static char bytes[%(size)d];
    char *in, *out;
    if (!fread(bytes, sizeof bytes, 1, fopen(files[1], "rb")) || hipMalloc(&in, sizeof bytes) ||
        hipMalloc(&out, sizeof bytes) || hipMemcpy(in, bytes, sizeof bytes, hipMemcpyHostToDevice))
        return 1;
    %(launches)s
    if (hipGetLastError() || hipMemcpy(bytes, out, sizeof bytes, hipMemcpyDeviceToHost))
        return 2;
    return !fwrite(bytes, sizeof bytes, 1, fopen(files[2], "wb"));
}
"""


def family(function):
    return next((each for each in _FAMILIES if each.covers(function)), None)


def is_left_out(function):
    is_instance = function.result.startswith("typename")
    return is_instance or any(re.match(each, str(function)) for each in _LEFT_OUT.values())


def functions():
    return [each for each in declared.functions() if not is_left_out(each) and family(each)]


def source(functions):
    kernels, launches = [], []
    for first in range(0, len(functions), _IN_ONE_KERNEL):
        calls = [family(each).call(each) for each in functions[first : first + _IN_ONE_KERNEL]]
        kernels += [
            f"__global__ void from_{first}(char *in, char *out) {{",
            f"    long row = (({first} + blockIdx.x) * {CALLS} + threadIdx.x) * {ROW};",
            "    in += row, out += row;",
            *(f"    if (blockIdx.x == {n}) {call};" for n, call in enumerate(calls)),
            "}",
        ]
        launches.append(f"from_{first}<<<{len(calls)}, {CALLS}>>>(in, out);")
    main = _MAIN % {"size": len(functions) * CALLS * ROW, "launches": "\n    ".join(launches)}
    return "\n".join([declared.HEADERS, "#include <cstdio>", atomics.HELPER, *kernels, main])


def build(functions, folder, *, wrapped, level=2):
    (folder / "sweep.hip").write_text(source(functions))
    (folder / "in").write_bytes(b"".join(family(each).packed(each) for each in functions))
    compiler = [*[*hipcc.GLOBARGS, "wrap"] * wrapped, hipcc.HIPCC]
    tools.run(*compiler, f"-O{level}", folder / "sweep.hip", "-o", folder / "sweep")


def mistakes(functions, folder):
    """Runs what was built, under `run`. Gives the mistakes of each function that made any."""
    tools.run(*hipcc.command(folder / "sweep", under_run=True), folder / "in", folder / "out")
    data, size = (folder / "out").read_bytes(), CALLS * ROW
    found = {
        each: family(each).mistakes(each, data[n * size : (n + 1) * size])
        for n, each in enumerate(functions)
    }
    return {function: made for function, made in found.items() if made}
