"""What `globargs lower` costs, as whole processes, against the tools that do the least like it.

Run it as `ci/on host python -m benchmarks.lowering`.
"""

import random
import tempfile
from pathlib import Path

from benchmarks.timing import install, peak_memory, print_rows, process, ratio
from tests.support import tools

SECONDS = 10
LONG_ROUNDS = 3
FUNCTIONS, GLOBALS, KERNELS = 3000, 100, 200
DATA_BYTES = 4_000_000

AS_WRAP_DOES = """
import gc, sys
gc.disable()
from globargs.pipeline import flow
from globargs.wrap.steps import REQUEST
flow.run(open(sys.argv[1], "rb").read(), "spv", "spv", REQUEST)"""

HELPER = """
__device__ NOINLINE int f{n}(int x, int *o) {{
    for (int i = 0; i < o[1]; i++) {{
        x = x * {n} + o[i + 2];
        if (x & 4) o[i] ^= x >> 3; else x += o[x & 7] * i;
    }}
    x += {read}[x & 15];
    if (x > {n}) {written}[o[0] & 15] = x;
    {calls}
    return x;
}}"""


def program(functions, variables, kernels, users=None):
    """The first `users` helpers read one global and write another. Nearly all call earlier ones."""
    pick = random.Random(1)
    parts = [f"__device__ int g{n}[16] = {{{n}, 2, 3}};" for n in range(variables)]
    for n in range(functions):
        callees = [
            pick.randrange(n // 2) for _ in range(pick.choice([1, 1, 1, 2]) if n > 30 else 0)
        ]
        calls = "".join(f"x += f{callee}(x ^ {i}, o);" for i, callee in enumerate(callees))
        read, written = (f"g{pick.randrange(variables)}" for _ in "rw")
        if users is not None and n >= users:
            read, written = "(o + 64)", "(o + 128)"
        parts.append(HELPER.format(n=n, read=read, written=written, calls=calls))
    each = functions // kernels
    for k in range(kernels):
        calls = "".join(f"o[{i}] = f{k * each + i}(o[{i}], o);" for i in range(each))
        parts.append(f"KERNEL k{k}(int *o) {{ {calls} }}")
    return tools.compile_hip("\n".join(parts), "-O1")


def many_globals(count):
    variables = "".join(f"__device__ int g{n} = {n};" for n in range(count))
    uses = "".join(f"*o += g{n};" for n in range(count))
    return tools.compile_hip(f"{variables} KERNEL k(int *o) {{ {uses} }}", "-O0")


def much_data(size):
    """In rows, since SPIR-V cannot hold it as one constant."""
    pick = random.Random(1)
    rows = [
        '"\\x' + pick.randbytes(999).hex("|").replace("|", "\\x") + '"' for _ in range(size // 1000)
    ]
    table = f"__device__ char table[][1000] = {{{','.join(rows)}}};"
    return tools.compile_hip(f"{table} KERNEL k(int *o) {{ *o = table[o[0]][o[1]]; }}")


class Case:
    """One module in both formats."""

    def __init__(self, folder, name, bitcode):
        self.script = folder / "venv/bin/globargs"
        self.bc, self.spv, self.out = (folder / f"{name}.{end}" for end in ("bc", "spv", "out"))
        self.bc.write_bytes(bitcode)
        self.spv.write_bytes(tools.translate(bitcode))
        self.sizes = {"spv": self.spv.stat().st_size, "bc": len(tools.llvm_dis(bitcode))}

    def command(self, kind):
        return [self.script, "lower", "--all", getattr(self, kind), "-o", self.out]

    def lowering(self, kind):
        return process(*self.command(kind))

    def memory(self, kind):
        """The peak, over the size of the SPIR-V or of the IR text."""
        return peak_memory(*self.command(kind)) / self.sizes[kind]

    def repairing(self):
        return process(self.script, "lower", "--target", "rusticl", self.spv, "-o", self.out)

    def optimising(self):
        return process("spirv-opt", "--skip-validation", "-O", self.spv, "-o", self.out)

    def repairing_unvalidated(self):
        return process(self.script.with_name("python"), "-I", "-c", AS_WRAP_DOES, self.spv)


def against_peers(what, case, spirv_target, bitcode_target):
    text = case.out.with_suffix(".ll")
    optimiser = process("spirv-opt", "--skip-validation", case.spv, "-o", case.out)
    reading = process("llvm-dis-19", case.bc, "-o", text)
    writing = process("llvm-as-19", text, "-o", case.out)
    spirv = ratio(case.lowering("spv"), optimiser, SECONDS)
    yield f"{case.sizes['spv'] / 1e6:.1f} MB of SPIR-V, {what}", spirv, spirv_target
    bitcode = ratio(case.lowering("bc"), lambda: reading() + writing(), SECONDS)
    yield "The same as bitcode", bitcode, bitcode_target
    repairing = ratio(case.repairing(), case.optimising(), 0, LONG_ROUNDS)
    yield "The same with --target, to spirv-opt -O", repairing, 0.25


def start_up(folder):
    small = Case(folder, "small", program(4, 2, 1))
    python = process(folder / "venv/bin/python", "-c", "pass")
    return "A small .spv", ratio(small.lowering("spv"), python, SECONDS), 4


def scaling(what, tenth, whole):
    for kind, name in ("spv", "SPIR-V"), ("bc", "bitcode"):
        yield (
            f"Ten times the {what}, {name}: time",
            ratio(whole.lowering(kind), tenth.lowering(kind), 0),
            12,
        )
        yield f"Ten times the {what}, {name}: memory to input", whole.memory(kind), 20


def measure():
    """Rows of (measure, ratio, target)."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        install(folder)
        large = Case(folder, "large", program(FUNCTIONS, GLOBALS, KERNELS))
        sparse = Case(folder, "sparse", program(FUNCTIONS, GLOBALS, KERNELS, FUNCTIONS // 10))
        yield from against_peers("sparse", sparse, 0.9, 1.4)
        yield from against_peers("dense", large, 1.2, 1.6)
        unvalidated = ratio(large.repairing_unvalidated(), large.optimising(), 0, LONG_ROUNDS)
        yield "The same unvalidated, as under `wrap`", unvalidated, 0.25
        yield start_up(folder)
        tenth = program(FUNCTIONS // 10, GLOBALS, KERNELS // 10)
        yield from scaling("functions", Case(folder, "tenth", tenth), large)
        tenfold = Case(folder, "tenfold", program(10 * FUNCTIONS, GLOBALS, 10 * KERNELS))
        growth = ratio(tenfold.repairing(), large.repairing(), 0)
        yield "Ten times the dense module, with --target: time", growth, 12
        for what, make, size in ("globals", many_globals, 20_000), ("data", much_data, DATA_BYTES):
            yield from scaling(
                what, Case(folder, "tenth", make(size // 10)), Case(folder, "whole", make(size))
            )


if __name__ == "__main__":
    print_rows(measure())
