"""The part of a random program that mixes private, shared and global pointers.

Each work-item has a row of its own in each space, so the host can run them one after another. A
pointer always has REACH elements ahead of it, and work-items differ in which space it is in.
"""

ITEMS, GROUP, ROW, REACH = 32, 16, 8, 4

_HELPERS = f"""
__device__ u32 pool[{ITEMS}][{ROW}];
__device__ u32 tally;
struct Span {{ u32 *first; u32 count; u32 *second; }};
__device__ Span parked[{ITEMS}];
NOINLINE __device__ u32 *either(u32 *a, u32 *b, u32 x) {{ return x & 2 ? a : b; }}
NOINLINE __device__ u32 *same(u32 *a) {{ return a; }}
NOINLINE __device__ Span span_of(u32 *a, u32 *b) {{ return Span{{a, 2, b}}; }}
NOINLINE __device__ u32 sum_of(Span s) {{ s.count++; return s.first[s.count] + s.second[0]++; }}
NOINLINE __device__ void exchange(u32 **a, u32 **b) {{ u32 *t = *a; *a = *b; *b = t; }}
NOINLINE __device__ u32 bump(u32 *p, u32 x) {{ return p ? p[x % {REACH}] += x : 7; }}
NOINLINE __device__ u32 blend(u32 *a, u32 *b, u32 x) {{ return bump(a, x) ^ bump(same(b), x + 1); }}
"""
_STATEMENTS = (
    "$p = $c ? $a : $b;",
    "if ($c) { $p = $a; x += $b[1]; } else { $p = $b; $a[2] ^= x; }",
    "for (u32 i = 0; i < x % 3; i++) { u32 *t = $p; $p = $q; $q = t; x += *t; }",
    "for (u32 *t = $a, *end = t + x % 4; t != end; t++) x += *t;",
    "{ u32 *low = $a; for (u32 *t = low + 3; t > low; t--) x = x * 3 + *t; }",
    "$p = either($a, $b, x);",
    "$p = same($a);",
    "x += blend($a, $b, x);",
    "x += bump($c ? nullptr : $a, x);",
    "x += sum_of(span_of($a, $b));",
    "{ Span s[2] = {{$a, 1, $b}, {$b, 2, $a}}; $p = s[x % 2].second; }",
    "{ u32 *list[3] = {$a, $b, $p}; $q = list[x % 3]; }",
    "exchange(&$p, &$q);",
    "{ parked[id].first = $a; x += bump(parked[id].first, x); $p = parked[id].first; }",
    "{ hooks[lane] = $a; x += blend(hooks[lane], $b, x); $p = hooks[lane]; }",
    "{ volatile u64 bits = (u64)$a; $p = (u32 *)(bits + 4) - 1; }",
    "{ u32 *t = $a; x += (u32)((u64)(t + x % 4) - (u64)t); }",
    "x += $a == $b;",
    "{ u32 *t = $c ? $a : nullptr; x += t ? t[1] : 3; }",
    "x += is_shared($a, tile) ? 5 : 9;",
    "{ u32 t[2]; __builtin_memcpy(t, $a, 8); __builtin_memcpy($b + 1, t, 8); }",
    "{ u32 *to = $a, *from = $b; if (to + 2 != from && from + 2 != to && to + 1 != from && "
    "from + 1 != to && to != from) __builtin_memcpy(to, from, 12); }",
    "{ char t[7]; __builtin_memcpy(t, (char *)$a + 1, 7);"
    " __builtin_memcpy((char *)$b + 3, t, 7); }",
    "x += atomicAdd($a + 1, x);",
    "atomicAdd(&tally, *$a);",
    "{ u32 *t = $a; split_float((float)(x % 999 + 1), (int *)t); x += *t; }",
    '{ u32 *t = $a; *t = 0x6261 + x % 9; if (id == 3) printf("%s;\\n", (char *)t); }',
    "$a[x % 4] += x;",
)
_RECURSIVE_HELPERS = f"""
NOINLINE __device__ u32 *pick(u32 *a, u32 *b, u32 n) {{
    u32 *chosen = n ? pick(b, a, n - 1) : a;
    return ++*b & 4 ? chosen : a;
}}
NOINLINE __device__ u32 stack_up(Span s, u32 n) {{
    u32 own[{REACH}] = {{n, *s.first, 3, n * n}};
    u32 deeper = n ? stack_up({{own, 1, s.first}}, n - 1) : 1;
    deeper += sum_of(s);
    return deeper + own[0];
}}
"""
_RECURSIVE_STATEMENTS = (
    "$p = pick($a, $b, x % 4);",
    "x += stack_up(span_of($a, $b), x % 3);",
    f"if ($c) $p = new u32[{REACH}]{{x, id}};",
)


def kernel(chooser, *, prints, recurses=False):
    """Source that defines `mix`."""

    def pointer():
        if chooser.random() < 0.5:
            return chooser.choice("pqr")
        row = chooser.choice(["own", "tile[lane]", "pool[id]"])
        return f"({row} + {chooser.randrange(ROW - REACH + 1)})"

    def statement():
        is_recursive = recurses and chooser.random() < 0.2
        text = chooser.choice(_RECURSIVE_STATEMENTS if is_recursive else _STATEMENTS)
        text = text if prints else text.replace("printf", "(void)")
        p, q = chooser.sample("pqr", 2)
        condition = chooser.choice(["(x >> 3 & 1)", "(id & 1)", "(seed & 1)", "(id % 3 == 0)"])
        for name, value in zip("pqabc", (p, q, pointer(), pointer(), condition), strict=True):
            text = text.replace(f"${name}", value)
        return text

    body = "\n    ".join(statement() for _ in range(chooser.randint(2, 9)))
    p, q, r = (chooser.choice(["own", "tile[lane]", "pool[id]"]) for _ in range(3))
    return f"""{_HELPERS}{_RECURSIVE_HELPERS * recurses}
KERNEL mix(long *out, int seed) {{
    __shared__ u32 tile[{GROUP}][{ROW}];
    __shared__ u32 *hooks[{GROUP}];
    u32 id = get_global_id(0), lane = get_local_id(0), x = seed + id * 2654435761u, own[{ROW}];
    for (u32 i = 0; i < {ROW}; i++) own[i] = x + i, tile[lane][i] = x * i + 1;
    u32 *p = {p}, *q = {q}, *r = {r};
    {body}
    for (u32 i = 0; i < {ROW}; i++) x = x * 31 + own[i] + 3 * tile[lane][i] + 5 * pool[id][i];
    out[id] = x + *p + 3 * *q + 5 * *r;
}}"""


def steps(chooser):
    launches = [f"launch mix({chooser.randrange(1000)}) * {ITEMS} by {GROUP}" for _ in range(2)]
    allowed = "+SPV_EXT_relaxed_printf_string_address_space,+SPV_INTEL_function_pointers"
    return [*launches, "read tally", f"translate [llvm19|llvm22] --spirv-ext={allowed}"]
