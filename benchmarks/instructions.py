"""The AMD instructions in our kernels, beside those that clang writes for the card, as in ROCm.

Run it as `ci/on radeonsi python -m benchmarks.instructions [FOLDER]`. The folder gets the listings.
"""

import re
import statistics
import sys
from pathlib import Path
from unittest import mock

import globargs
from benchmarks.timing import print_rows
from globargs.pipeline import loading, report, targets
from globargs.stats import measure
from tests.support import tools

FOLDER = Path(__file__).with_name("kernels")
FLAGS = ("-x", "hip", "--offload-device-only", "-nogpulib", "-nogpuinc", "-O3")
NAVI31 = targets.of_device("rusticl", "Radeon (radeonsi, navi31, ACO)", pointer_size=8)
# These only wait or pad.
_IDLE = re.compile(r"s_(waitcnt|delay_alu|nop|clause|code_end|set_inst_prefetch|inst_prefetch)")


def source(name):
    return (FOLDER / "prelude.h").read_text() + (FOLDER / f"{name}.hip").read_text()


def instructions(listing):
    found = re.findall(
        r"^\s+((?:[sv]|ds|global|buffer|flat|scratch)_.*?)\s*(?:;.*)?$", listing, re.M
    )
    return [line for line in found if not _IDLE.match(line)]


def native(text):
    listing = tools.convert(text, "clang-22", *FLAGS, "--offload-arch=gfx1100", "-S").decode()
    return dict(re.findall(r"^(\w+):\s+; @\1\n(.*?)^\.Lfunc_end", listing, re.M | re.S))


def through_mesa(module, kernels):
    prepared = loading.prepare(module, NAVI31).module.to_bytes()
    with mock.patch.dict(measure._ENVIRONMENT, AMD_DEBUG="cs,asm,stats,w32cs"):
        return dict(zip(kernels, measure._compile(kernels, prepared, "navi31")[1], strict=True))


def modules(text):
    """By route, the module that is loaded."""
    bitcode = {
        llvm: tools.convert(text, f"clang-{llvm}", *FLAGS, "--offload=spirv64", "-emit-llvm", "-c")
        for llvm in (22, 19)
    }
    # This is what chipStar makes. It no longer says which sums cannot wrap.
    spirv = {n: tools.translate(bitcode[n], "--spirv-max-version=1.2", llvm=n) for n in bitcode}
    wrapped = globargs.lower(spirv[22], target="rusticl").module
    return {"run": spirv[22], "wrap and run": wrapped, "run, by clang 19": spirv[19]}


def rows(name, folder):
    text = source(name)
    listings = {"native": native(text)}
    kernels = list(listings["native"])
    listings |= {route: through_mesa(module, kernels) for route, module in modules(text).items()}
    counts = {
        route: [len(instructions(listing[kernel])) for kernel in kernels]
        for route, listing in listings.items()
    }
    cells = list(zip(kernels, *counts.values(), strict=True))
    print(report.table(("kernel", *counts), cells), end="\n\n")
    for route, listing in listings.items() if folder else ():
        for kernel, code in listing.items():
            Path(folder, f"{kernel}.{route}.s").write_text(code)
    peers = counts.pop("native")
    for route, found in counts.items():
        ratios = [ours / peer for ours, peer in zip(found, peers, strict=True)]
        yield f"{name}, {route}: geometric mean", statistics.geometric_mean(ratios), 1.3
        yield "The same: at worst", max(ratios), 1.8


if __name__ == "__main__":
    kept = sys.argv[1] if sys.argv[1:] else None
    print_rows([*rows("everyday", kept), *rows("loops", kept)])
