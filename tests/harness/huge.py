"""Programs too big to keep as files. Their `only` lines name the few cells that CI runs."""

from tests.harness.programs import parse

_FEW_CELLS = "//! only llvm19 O2 llvm all, llvm19 O2 spirv all llvmpipe"


def _zeros():
    return f"""
{_FEW_CELLS}
//! at_most 8192
//! launch touch(5)
//! launch touch(7)
//! reset
//! launch touch(9)
constexpr long count = 1L << 27;
__device__ long zeros[count];

KERNEL touch(long *out, int value) {{
    long at[] = {{0, 1, count / 2 + value, count / 2 + 5, count - 1}};
    for (int i = 0; i < 5; i++) {{
        out[i] = zeros[at[i]];
        zeros[at[i]] += value + i;
    }}
}}
"""


def _data():
    count = 1 << 20
    values = ",".join(str(index * 7919 % 65521 + 1) for index in range(count))
    return f"""
//! only llvm19 O2 llvm all
//! excluded [spirv] SPIR-V cannot hold a constant of more than 65,532 elements
//! launch sum * 32
//! write data+{4 * count - 4} = i32 -1
//! launch sum * 32
//! reset
//! launch sum * 32
__device__ int data[{count}] = {{{values}}};

KERNEL sum(long *out) {{
    size_t part = get_global_id(0);
    for (long i = part * {count // 32}; i < (part + 1) * {count // 32}; i++)
        out[part] += data[i] * (i % 1000 + 1);
}}
"""


def _many_globals(count, cells):
    types = ("char", "int", "long", "short")
    variables = "\n".join(f"__device__ {types[i % 4]} g{i} = {i % 90};" for i in range(count))
    uses = "\n".join(f"out[{i % 32}] += g{i} * {i + 1}L;" for i in range(count))
    return f"""
{cells}
//! launch sum(1)
//! write g{count - 3} = i32 70000
//! launch sum(2)
//! read g{count - 2}
{variables}

NOINLINE __device__ void bump(int amount) {{ g1 += amount; g{count - 2} -= amount; }}

KERNEL sum(long *out, int amount) {{
bump(amount);
{uses}
}}
"""


def programs():
    sources = {
        "huge_data.hip": _data(),
        "huge_2000_globals.hip": _many_globals(2000, _FEW_CELLS),
        "huge_300_globals.hip": _many_globals(
            300, "//! only llvm19 O0 all, llvm19 O2 all, llvm22 O2 llvmpipe, llvm22 O2 target amd"
        ),
        "huge_zeros.hip": _zeros(),
    }
    return [parse(name, source) for name, source in sources.items()]
