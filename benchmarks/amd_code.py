"""radeonsi's code for lowered kernels: beside hand-written ones, and packed beside separate.

Run it as `ci/on radeonsi python -m benchmarks.amd_code`.
"""

import globargs
from globargs.pipeline import report
from globargs.runtime import stats
from tests.support import tools

GPUS = ("navi21", "navi31", "gfx1201")
COUNTS = (1, 2, 4, 8, 16, 24, 32, 48, 64, 96, 126)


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
    lowered = globargs.lower(spirv, convert_all=True, **options).module
    return {kernel["name"]: kernel for kernel in stats.measure(lowered, gpu)["kernels"]}


def spills(kernel):
    return kernel["spilled_sgprs"] + kernel["spilled_vgprs"]


def main():
    kernels = [(f"{body.__name__}{n}", n, body(n)) for body in (once, live) for n in COUNTS]
    spirv = module(kernels)
    for gpu in GPUS:
        separate, packed = figures(spirv, gpu, max_arg_bytes=1024), figures(spirv, gpu, pack=True)
        rows = []
        for name, count, _ in kernels:
            versions = separate[f"{name}_by_hand"], separate[name], packed[name]
            cells = (f"{k['code_bytes']} / {k['vgprs']} / {spills(k)}" for k in versions)
            rows.append((name.rstrip("0123456789"), count, *cells))
        print(f"{gpu}: code bytes / VGPRs / spills")
        print(report.table(("Use", "Globals", "By hand", "Separate", "Packed"), rows), end="\n\n")


if __name__ == "__main__":
    main()
