"""radeonsi's code for lowered kernels, beside that for hand-written ones.

Run it as `ci/on radeonsi python -m benchmarks.amd_code`.
"""

import re

import globargs
from benchmarks.timing import print_rows
from globargs.pipeline import loading, report, targets
from globargs.stats import measure
from tests.support import tools

GPUS = ("navi21", "navi31", "gfx1201")
COUNTS = (8, 32, 48, 64, 126)

FILTER = """{
    size_t x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    _Pragma("unroll") for (int n = 0; n < 49; n++)
        sum += weights[n] * in[(y + n / 7) * width + x + n % 7];
    out[y * width + x] = sum;
}"""
COPY = """
NOINLINE __device__ float twice(const float *from, int at) { return 2 * from[at]; }
KERNEL k(float *out, const float *in, int edge) {
    __shared__ float tile[64];
    int lane = get_local_id(0);
    tile[lane] = in[lane];
    barrier(1);
    out[lane] = VALUE;
}"""


def kernel_pair(name, count, body):
    """A kernel on `count` global arrays, and `NAME_by_hand`, which takes them as arguments.

    `body` names them g0, g1... The two have the same parameters once the first is lowered.
    """
    arrays = [f"g{index}" for index in range(count)]
    parameters = "".join(f", float *{array}" for array in sorted(arrays))
    start = "float *out"
    statements = f"size_t i = get_global_id(0); {body}"
    return (
        f"KERNEL {name}({start}) {{ {statements} }}\n"
        f"KERNEL {name}_by_hand({start}{parameters}) {{ {statements} }}\n"
    )


def once(count):
    """Reads each global once."""
    return f"out[i] = {' + '.join(f'g{index}[i]' for index in range(count))};"


def live(count):
    """Needs every global's address throughout a loop."""
    updates = "".join(f"g{index}[j] += x; x = g{index}[j ^ 1];" for index in range(count))
    return f"float x = 1; for (size_t j = i; j < out[0]; j += 64) {{ {updates} }} out[i] = x;"


def module(kernels):
    """SPIR-V for (name, count, body) triples."""
    most = max(count for _, count, _ in kernels)
    source = "".join(f"__device__ float g{index}[256];" for index in range(most))
    source += "".join(kernel_pair(*kernel) for kernel in kernels)
    return tools.translate(tools.compile_hip(source))


def figures(spirv, gpu, **options):
    """Without options, for the module as `run` and the Python runtime would load it."""
    lowered = globargs.lower(spirv, convert_all=True, **options).module if options else spirv
    return {kernel["name"]: kernel for kernel in measure.measure(lowered, gpu)["kernels"]}


def listing(module, target=targets.RADEONSI):
    """The instructions and the statistics of the kernel k, for navi21."""
    prepared = loading.prepare(module, target).module.to_bytes()
    return measure._compile(["k"], prepared, "navi21")[1][0]


def size(code):
    return measure._figures("k", code)["code_bytes"]


def spills(kernel):
    return kernel["spilled_sgprs"] + kernel["spilled_vgprs"]


def filter_rows():
    parameters = "float *out, const float *in, int width"
    constant = "__attribute__((address_space(2))) const float *weights"
    sources = (
        f"__constant__ float weights[49]; KERNEL k({parameters}) {FILTER}",
        f"KERNEL k({parameters}, {constant}) {FILTER}",
    )
    ours, peer = (listing(tools.compile_hip(source, llvm=22)) for source in sources)
    yield "7x7 filter, to a constant argument: size", size(ours) / size(peer), 1.02
    loads = [len(re.findall(r"\b(?:global|buffer)_load", code)) for code in (ours, peer)]
    yield "The same: vector loads", loads[0] / loads[1], 1


def pointer_rows():
    inferred, tagged, apart = (
        tools.compile_hip(COPY.replace("VALUE", value), llvm=22)
        for value in (
            # A product, since another repair keeps the order of sums.
            "twice(tile, 63 - lane) * twice(in, edge + lane)",
            "twice(lane < edge ? tile : in, 63 - lane)",
            "lane < edge ? twice(tile, 63 - lane) : 2 * ((volatile float *)in)[63 - lane]",
        )
    )
    unrepaired = listing(inferred, targets.RADEONSI._replace(quirks=frozenset()))
    yield "Inferred pointers, to no repair: size", size(listing(inferred)) / size(unrepaired), 1.01
    sizes = size(listing(tagged)), size(listing(apart))
    print(
        "A kernel with one tagged load has {} bytes, and {} with a branch by hand.".format(*sizes)
    )


def live_rows():
    kernels = [(f"live{count}", count, live(count)) for count in COUNTS]
    spirv = module(kernels)
    for gpu in GPUS:
        separate, rows = figures(spirv, gpu, max_arg_bytes=1024), []
        for name, count, body in kernels:
            ours = figures(module([(name, count, body)]), gpu)[name]
            versions = separate[f"{name}_by_hand"], separate[name], ours
            cells = (f"{k['code_bytes']} / {k['vgprs']} / {spills(k)}" for k in versions)
            rows.append((count, *cells))
            if count >= 64:
                found = ours["code_bytes"] / versions[0]["code_bytes"]
                yield f"{count} live globals on {gpu}, to arguments: size", found, 0.75
        print(f"{gpu}: code bytes / VGPRs / spills")
        print(report.table(("Globals", "By hand", "Plain lower", "Target"), rows), end="\n\n")


if __name__ == "__main__":
    print_rows([*filter_rows(), *pointer_rows(), *live_rows()])
