"""The part of a random program that recurses and allocates.

Each work-item has a list of blocks of its own, and no value depends on an address, so the host can
run them one after another. Work-items differ in depth, which is small enough for the default stack.
"""

ITEMS, GROUP, DEEPEST = 32, 16, 3

_HELPERS = f"""
struct Load {{ u16 small; u64 wide[2]; u8 last; }};
struct Cell {{ Cell *next; u32 count; u32 *data; }};
__device__ u64 cells[{ITEMS}]; // llvm-spirv 22 crashes on an array of null pointers.
__device__ u32 rows[{ITEMS}][2];
NOINLINE __device__ u32 halve(u32 n, u32 *p) {{ return n ? halve(n / 2, p) * 3 + p[n & 1]++ : 1; }}
"""
_HEAP = """
NOINLINE __device__ u32 change(Cell **head, u32 x) {
    Cell *first = *head;
    if (first && x % 3 == 0) {
        for (u32 i = 0; i < first->count; i += 1 + i / 2) x = x * 7 + first->data[i];
        *head = first->next;
        $release;
        delete first;
        return x;
    }
    u32 count = 1 + (x >> 4) % (x & 8 ? $most : 12), *data = $allocate;
    for (u32 i = 0; i < count; i += 1 + i / 2) data[i] = x + i;
    *head = new Cell{first, count, data};
    return x + (u64)data % 16;
}
"""
_ALLOCATORS = (
    ("(u32 *)malloc(4 * count)", "free(first->data)"),
    ("new u32[count]", "delete[] first->data"),
)
# By result type: how to make one from x, and how to make a number from one.
_RESULTS = {
    "u32": ("x", "$call"),
    "u64": ("(u64)x << 20", "($call >> 17)"),
    "bool": ("x & 4", "($call ? 5 : 9)"),
    "void": ("(void)(*p ^= x)", "($call, *p)"),
    "Load": ("Load{(u16)x, {x, *p}, 7}", "(u32)$call.wide[x & 1]"),
    "u32 *": ("x & 1 ? p : rows[get_global_id(0)]", "(*$call)++"),
}
# By the type of a further parameter: an argument, and a use that also changes it.
_EXTRAS = {
    "u8": ("(u8)x", "x += extra++;"),
    "bool": ("(x & 2) != 0", "x += extra ? 3 : 11;"),
    "double": ("(double)(x % 64)", "x += (u32)(extra += 2);"),
    "Load": ("load", "x += extra.wide[x & 1]++ + extra.small + extra.last;"),
    "Load &": ("load", "x += extra.wide[x & 1]++ + extra.small;"),
}
_CALLS = (
    "{ u32 t = $value; x = x * 5 + t; }",
    "if (x & 8) { u32 t = $value; x ^= t; }",
    "for (u32 i = 0, n = x % 3; i < n; i++) { u32 t = $value; x += t + i; }",
    "for (u32 i = 0; i < 2; i++) { if (x >> i & 1) continue;"
    " u32 t = $value; x += t; if (t & 2) break; }",
    "{ bool odd = x & 1; u64 held = x * 7777777777ul; u32 t = $value; x += odd ? t : held >> 30; }",
    "{ u32 *q = x & 16 ? own : p; u32 t = $value; x += t + q[1]++; }",
    "{ volatile u32 way = x % 4;"  # Otherwise it is narrowed to two bits, which SPIR-V lacks.
    " switch (way) { case 0: x++; case 2: { u32 t = $value; x -= t; break; } case 3: x *= 3; } }",
)
_OTHERS = (
    "x += own[x & 1]++;",
    "p[x & 1] += x;",
    "load.wide[x & 1] ^= x;",
    "for (u32 i = 0; i < x % 3; i++) own[i] += x;",
    "x += halve(x % 4, own);",
    "if (x % 7 == 0) return $result;",
    "atomicAdd(&tally, x);",
    "x += bump(x & 1 ? own : p, x & 1) + $table;",
)
# Functions that only read. Some may work through a list, and some only look as if they might.
_JOINS = (
    "$a + $b",
    "$a + $b",
    "$a ^ $b",
    "$a | $b",
    "$a & $b",
    "$a * $b",
    "least($a, $b)",
    "most($a, $b)",
)
_TERMS = (
    "$join",
    "$join",
    "if (x & 4) $join",
    "if (n > 1 && p[n & 1] & 1) { $join } else if (x % 5 == 0) return sum;",
    "for (u32 i = 0, count = x % 3 + 35 * (n == 1); i < count; i++) { x += 0x1234567; $join }",
)
_SPOILERS = (
    "sum = sum * 3u + 1;",
    "if (sum & 1) x++;",
    "sum ^= sum + 1u;",
    "if (x & 2) sum = 9;",
    "sum += sum + 0u;",
)


def _reduction(chooser):
    kind, join = chooser.choice(["u8", "u32", "u64", "int"]), chooser.choice(_JOINS)
    # A signed sum or product could overflow.
    kind = "u32" if kind == "int" and join[3] in "+*" else kind

    def term():
        pointer = chooser.choice(["p", "p", "rows[get_global_id(0)]"])
        call = f"{kind} t = reduce({pointer}, n - 1, x * {chooser.randrange(3, 99, 2)} + 1);"
        joined = join.replace("$a", "sum").replace("$b", "t")
        return chooser.choice(_TERMS).replace("$join", f"{{ {call} sum = {joined}; }}")

    terms = [term() for _ in range(chooser.randint(1, 3))]
    if chooser.random() < 0.25:
        terms.insert(chooser.randint(1, len(terms)), chooser.choice(_SPOILERS))
    guard = chooser.choice(["!n", "!n || p[x & 1] % 7 == 0"])
    return f"""template <class T> __device__ T least(T a, T b) {{ return a < b ? a : b; }}
template <class T> __device__ T most(T a, T b) {{ return a > b ? a : b; }}
NOINLINE __device__ {kind} reduce(const u32 *p, u32 n, u32 x) {{
    if ({guard}) return x * 2654435761u | 1;
    {kind} sum = (p[x & 1] ^ x) | 1;
    {" ".join(terms)}
    return sum;
}}"""


def kernel(chooser, *, tables, constants):
    """Source that defines `deep`. With `tables`, some calls go through pointers.

    `constants` are arrays of four that no kernel writes.
    """
    shapes = [(chooser.choice(list(_RESULTS)), chooser.choice(list(_EXTRAS)))]
    for _ in range(chooser.randrange(3)):
        other = chooser.choice(list(_RESULTS)), chooser.choice(list(_EXTRAS))
        shapes.append(chooser.choice([shapes[0], other]))

    def value(number, depth):
        result, extra = shapes[number]
        callee = f"hops{number}[x & 1]" if tables and chooser.random() < 0.3 else f"r{number}"
        pointer = chooser.choice(["p", "p", "own", "rows[get_global_id(0)]"])
        call = f"{callee}({depth}, x + 1, {pointer}, {_EXTRAS[extra][0]})"
        return _RESULTS[result][1].replace("$call", call)

    def declarator(number, name):
        return f"{shapes[number][0]} {name}(u32 depth, u32 x, u32 *p, {shapes[number][1]} extra)"

    def function(number):
        callees = [
            (number + 1) % len(shapes),
            *chooser.sample(range(len(shapes)), chooser.randrange(2)),
        ]
        calls = [chooser.choice(_CALLS).replace("$value", value(n, "depth - 1")) for n in callees]
        others = [*chooser.sample(_OTHERS, chooser.randrange(3)), _EXTRAS[shapes[number][1]][1]]
        statements = [*(f"if (depth) {{ {call} }}" for call in calls), *others]
        chooser.shuffle(statements)
        body = "\n    ".join(
            [locals_, *statements, "x += own[0] + load.wide[1];", "return $result;"]
        )
        head = f"{chooser.choice(['NOINLINE ', ''])}__device__ {declarator(number, f'r{number}')}"
        body = body.replace("$table", f"{chooser.choice(constants)}[x % 4]" if constants else "1")
        return f"{head} {{\n    {body}\n}}".replace("$result", _RESULTS[shapes[number][0]][0])

    def table(number):
        twin = chooser.choice([n for n, shape in enumerate(shapes) if shape == shapes[number]])
        return f"__device__ {declarator(number, f'(*hops{number}[2])')} = {{r{number}, r{twin}}};"

    locals_ = "u32 own[2] = {x, x * 9}; Load load = {(u16)x, {x, x ^ 5}, (u8)x};"
    numbers = range(len(shapes))
    parts = [_HELPERS, *(f"__device__ {declarator(n, f'r{n}')};" for n in numbers)]
    parts += [*(table(n) for n in numbers if tables), *map(function, numbers)]
    steps = [f"{{ u32 t = {value(chooser.choice(numbers), f'x % {DEEPEST + 1}')}; x += t; }}"]
    if chooser.random() < 0.6:
        parts.append(_reduction(chooser))
        steps.append(f"x += reduce(p, x % {DEEPEST + 1}, x);")
    if chooser.random() < 0.6:
        allocate, release = chooser.choice(_ALLOCATORS)
        text = _HEAP.replace("$allocate", allocate).replace("$release", release)
        parts.append(text.replace("$most", str(chooser.choice([40, 900, 6000]))))
        steps.append(
            "for (u32 i = id % 5; i < 6; i++) x = change((Cell **)cells + id, x * 40503u >> 3);"
        )
    chooser.shuffle(steps)
    body = "\n    ".join(steps)
    return f"""{chr(10).join(parts)}
KERNEL deep(long *out, int seed) {{
    __shared__ u32 tile[{GROUP}][2];
    u32 id = get_global_id(0), x = seed + id * 2654435761u, *row = tile[get_local_id(0)];
    {locals_}
    row[0] = x, row[1] = id;
    u32 *p = {chooser.choice(["own", "row", "rows[id]", "id & 1 ? row : own"])};
    {body}
    out[id] = x + own[0] + 3 * own[1] + 5 * row[0] + 7 * row[1] + rows[id][0] + load.wide[0];
}}"""


def steps(chooser):
    launches = [f"launch deep({chooser.randrange(1000)}) * {ITEMS} by {GROUP}" for _ in range(3)]
    launches[2:2] = ["reset"] * (chooser.random() < 0.3)
    return [*launches, "read tally", "flags [oracle] -lstdc++"]
