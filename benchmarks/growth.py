"""Programs that tempt a repair to cost more than their size, each beside a harmless one.

Run it as `ci/on radeonsi python -m benchmarks.growth [SHAPE...]`.
"""

import os
import random
import sys
import time

from benchmarks.timing import print_rows
from globargs.pipeline import loading, targets
from tests.support import tools


def combinations(count, spaces="gsv"):
    """Each of `count` calls passes 12 pointers of mixed spaces down one chain of helpers."""
    choose, names = random.Random(1).choice, [f"p{i}" for i in range(12)]
    parameters = ", ".join(f"int *{name}" for name in names)
    for depth in range(10, -1, -1):
        call = f"f{depth + 1}({', '.join(names)});" if depth < 10 else ""
        update = f"*p0 += *{' + *'.join(names[1:])};"
        yield f"NOINLINE __device__ void f{depth}({parameters}) {{ {update} {call} }}"
    yield "KERNEL k(int *g) { __shared__ int s[64]; int v[4] = {};"
    yield from (f"f0({', '.join(choose(spaces) for _ in names)});" for _ in range(count))
    yield "}"


def indirect(count):
    """Each of `count` calls may reach as many functions."""
    for i in range(count):
        yield f"__device__ int f{i}(int x) {{ return x * {i + 3} + {i}; }}"
    yield f"__device__ int (*table[])(int) = {{{', '.join(f'f{i}' for i in range(count))}}};"
    yield "KERNEL k(int *g) { int x = g[0];"
    yield from (f"x = table[g[{i + 1}]](x);" for i in range(count))
    yield "g[0] = x; }"


def tagged(count):
    """`count` accesses go through two pointers whose space is known only at run time."""
    yield "KERNEL k(int *g, int n) { __shared__ int s[64]; int v[64];"
    yield "int *p = n == 0 ? g : n == 1 ? s : v, *q = n == 3 ? g : s;"
    yield from (f"p[{i % 61}] += q[{i * 7 % 64}] * {i + 2};" for i in range(count))
    yield "}"


def ring(count):
    """A loop rotates `count` pointers, of which one is shared."""
    yield "KERNEL k(int *g, int n) { __shared__ int s[64];"
    yield from (f"int *p{i} = {'s' if i == count - 1 else f'g + {i}'};" for i in range(count))
    yield "for (int i = 0; i < n; i++) { *p0 += i; int *first = p0;"
    yield from (f"p{i} = p{i + 1};" for i in range(count - 1))
    yield f"p{count - 1} = first; }} }}"


def compiled(lines):
    return tools.compile_hip("\n".join(lines), "-O0")


def used():
    """Processor time, with that of the tools that were started."""
    return time.process_time() + sum(os.times()[2:4])


def seconds(bitcode, context=None):
    """To lower it, and with a context to build it too."""
    import pyopencl

    start = used()
    module = loading.prepare(bitcode, targets.RADEONSI).module.to_bytes()
    if context:
        pyopencl.Program(context, module).build()
    return used() - start


def rows(wanted):
    import pyopencl

    seconds(compiled(tagged(1)))  # Imports the passes.
    if "combinations" in wanted:
        context = pyopencl.create_some_context(False)
        mixed, plain = (seconds(compiled(combinations(160, s)), context) for s in ("gsv", "g"))
        yield "Lowering and building 160 combinations, to global pointers", mixed / plain, 3
    for shape, count in (indirect, 30), (tagged, 200), (ring, 50):
        if shape.__name__ in wanted:
            small, large = (compiled(shape(size)) for size in (count, 10 * count))
            found = min(seconds(large) for _ in "12") / min(seconds(small) for _ in "123")
            yield f"Lowering {shape.__name__}: {10 * count}, to {count}", found, 15


if __name__ == "__main__":
    os.environ.update(MESA_SHADER_CACHE_DISABLE="true", PYOPENCL_NO_CACHE="1")
    print_rows(list(rows(sys.argv[1:] or ("combinations", "indirect", "tagged", "ring"))))
