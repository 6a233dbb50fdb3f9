"""Seeded random HIP programs: globals, pointers between them, call graphs and statics.

All arithmetic is unsigned and every access is in bounds, so the host's answer is the only right
one. A pointer always has at least REACH elements ahead of it, whatever it is made to point at.
"""

import random
from typing import NamedTuple

from tests.harness import generate_pointers, generate_recursion
from tests.harness.programs import parse

REACH = 2
_TYPES = {"u8": 8, "u16": 16, "u32": 32, "u64": 64}
_PREAMBLE = """
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long u64;
"""
_RECURSION = """
extern "C" __device__ void *malloc(size_t);
extern "C" __device__ void free(void *);
__device__ u32 fuel;
__device__ u64 again(u64 x);
"""


class Place(NamedTuple):
    """An expression that names a scalar, an array of them or a pointer to them."""

    text: str
    type: str
    length: int = 0


class _Generator:
    def __init__(self, seed, recurses):
        self.recurses = recurses
        self.random = random.Random(seed)
        self.lines = []
        self.scalars, self.arrays, self.pointers, self.tables = [], [], [], []
        self.plain, self.functions, self.callbacks = [], [], []

    def chance(self, probability):
        return self.random.random() < probability

    def number(self, kind):
        return "0" if self.chance(0.2) else f"{self.random.getrandbits(_TYPES[kind])}u"

    def numbers(self, kind, length):
        given = self.random.choice([length, length, 1, 0])
        return "{" + ", ".join(self.number(kind) for _ in range(given)) + "}"

    def address(self, kind):
        array = self.random.choice([array for array in self.arrays if array.type == kind])
        return f"&{array.text}[{self.random.randint(0, array.length - REACH)}]"

    def define(self, declarator, value, *, readable=False):
        """Only a `readable` global has bytes that are the same on the host and the device."""
        name = f"g{len(self.lines)}"
        is_static = self.chance(0.25)
        alignment = f"alignas({1 << self.random.randint(3, 7)}) " * self.chance(0.15)
        text = declarator.replace("@", name)
        self.lines.append(f"{alignment}{'static ' * is_static}__device__ {text} = {value};")
        if readable and not is_static:
            self.plain.append(name)
        return name

    def add_scalar(self):
        kind = self.random.choice(list(_TYPES))
        self.scalars.append(Place(self.define(f"{kind} @", self.number(kind), readable=True), kind))

    def add_array(self):
        kind = self.random.choice(list(_TYPES))
        length = self.random.choice([2, 3, 5, 8, 40])
        if self.chance(0.3):
            value = f"{{{self.numbers(kind, length)}, {self.numbers(kind, length)}}}"
            name = self.define(f"{kind} @[2][{length}]", value, readable=True)
            self.arrays += [Place(f"{name}[{row}]", kind, length) for row in range(2)]
        else:
            name = self.define(f"{kind} @[{length}]", self.numbers(kind, length), readable=True)
            self.arrays.append(Place(name, kind, length))

    def add_constant(self):
        kind = self.random.choice(list(_TYPES))
        name = f"c{len(self.lines)}"
        if self.chance(0.5):
            self.lines.append(f"__constant__ {kind} {name}[4] = {self.numbers(kind, 4)};")
            self.plain.append(name)
        else:
            letters = "".join(self.random.choices("abcxyz@;% ", k=self.random.randint(3, 12)))
            self.lines.append(f'__device__ const char *{name} = "{letters}";')
        self.tables.append(Place(name, kind, 4))

    def add_pointer(self):
        kind = self.random.choice(self.arrays).type
        shape = self.random.randrange(3)
        if shape == 0:
            self.pointers.append(Place(self.define(f"{kind} *@", self.address(kind)), kind))
        elif shape == 1:
            value = f"{{{', '.join(self.address(kind) for _ in range(3))}}}"
            name = self.define(f"{kind} *@[3]", value)
            self.pointers += [Place(f"{name}[{index}]", kind) for index in range(3)]
        else:
            inner = self.define(f"{kind} *@", self.address(kind))
            self.pointers.append(Place(inner, kind))
            self.pointers.append(Place(f"(*{self.define(f'{kind} **@', f'&{inner}')})", kind))

    def add_struct(self):
        packed = self.chance(0.3)
        fields, values, places = [], [], []
        for index in range(self.random.randint(2, 5)):
            kind, shape = self.random.choice(list(_TYPES)), self.random.randrange(3)
            if shape == 0:
                kind = self.random.choice(self.arrays).type
                fields.append(f"{kind} *f{index};")
                values.append(self.address(kind))
                places.append((self.pointers, Place(f"f{index}", kind)))
            elif shape == 1 and not packed:
                fields.append(f"{kind} f{index}[3];")
                values.append(self.numbers(kind, 3))
                places.append((self.arrays, Place(f"f{index}", kind, 3)))
            else:
                fields.append(f"{kind} f{index};")
                values.append(self.number(kind))
                places.append((self.scalars, Place(f"f{index}", kind)))
        tag = f"S{len(self.lines)}"
        self.lines.append(
            f"struct {'__attribute__((packed)) ' * packed}{tag} {{ {' '.join(fields)} }};"
        )
        name = self.define(f"{tag} @", f"{{{', '.join(values)}}}")
        for group, place in places:
            group.append(place._replace(text=f"{name}.{place.text}"))

    def add_list(self, cyclic):
        """Nodes that each point at an earlier one or, if `cyclic`, at any."""
        tag = f"N{len(self.lines)}"
        names = [f"{tag.lower()}_{index}" for index in range(self.random.randint(2, 4))]
        self.lines.append(f"struct {tag} {{ u16 value; {tag} *next; }};")
        self.lines.append(f"extern __device__ {tag} {', '.join(names)};")
        for index, name in enumerate(names):
            choices = names if cyclic else names[:index]
            target = f"&{self.random.choice(choices)}" if choices else "nullptr"
            self.lines.append(f"__device__ {tag} {name} = {{{self.number('u16')}, {target}}};")
            self.scalars.append(Place(f"{name}.value", "u16"))
            if choices:
                self.scalars.append(Place(f"{name}.next{'->next' * cyclic}->value", "u16"))

    def lvalue(self, statics):
        group = self.random.choice(
            [g for g in (self.scalars, self.arrays, self.pointers, statics) if g]
        )
        place = self.random.choice(group)
        if group is self.arrays or group is self.pointers:
            length = place.length or REACH
            index = f"x % {length}" if self.chance(0.5) else self.random.randrange(length)
            return f"{place.text}[{index}]"
        return place.text

    def statement(self, statics):
        if self.callbacks and self.chance(0.4):
            return self.callback_statement()
        if self.recurses and self.chance(0.2):
            return "x += again(x);" if self.chance(0.7) else self.heap_statement()
        kind = self.random.randrange(9)
        array = self.random.choice(self.arrays)
        if kind == 0 and self.functions:
            return f"x += {self.random.choice(self.functions)}(x ^ {self.number('u8')});"
        if kind == 1 and self.pointers:
            pointer = self.random.choice(self.pointers)
            first, second = self.address(pointer.type), self.address(pointer.type)
            return f"{pointer.text} = x & 4 ? {first} : {second};"
        if kind == 2 and self.pointers:
            pointer = self.random.choice(self.pointers)
            return f"x += {pointer.text} == {self.address(pointer.type)};"
        if kind == 3 and self.tables:
            return f"x += {self.random.choice(self.tables).text}[x % 4];"
        if kind == 4:
            return f"x += through({self.address(array.type)}, x);"
        if kind == 5:
            places = f"{self.address(array.type)}, {self.address(array.type)}"
            return f"{{ {array.type} *local[] = {{{places}}}; x += local[x % 2][1]++; }}"
        if kind == 6:
            return f"if (x & {1 << self.random.randrange(5)}) {{ {self.statement(statics)} }}"
        return f"{self.lvalue(statics)} += x >> {self.random.randrange(9)};"

    def heap_statement(self):
        """A block lasts for one call, or else a global points at it from then on."""
        if self.pointers and self.chance(0.6):
            text, kind, _ = self.random.choice(self.pointers)
            return f"{text} = new {kind}[{REACH}]{{({kind})x}};"
        kind = self.random.choice(list(_TYPES))
        return f"{{ {kind} *block = new {kind}[2](); x += through(block, x); delete[] block; }}"

    def add_again(self):
        """It leads back to any function, for as long as the fuel lasts."""
        calls = [f"{name}(x)" for name in self.functions]
        calls += [f"{table}[x % 3](x)" for table, _ in self.callbacks]
        chosen = " : ".join(self.random.choices(calls, k=2))
        body = f"return fuel ? fuel--, 3 * (x & 1 ? {chosen}) : x;"
        self.lines.append(f"__device__ u64 again(u64 x) {{ {body} }}")

    def add_function_table(self):
        """Later functions call through it, and go only into later tables, so every call ends."""
        name, members = f"t{len(self.lines)}", self.random.choices(self.functions, k=3)
        self.lines.append(f"__device__ u64 (*{name}[4])(u64) = {{{', '.join(members)}}};")
        self.callbacks.append((name, members))

    def callback_statement(self):
        table, members = self.random.choice(self.callbacks)
        member = self.random.choice(members)
        return self.random.choice(
            [
                f"x += {table}[x % 3](x + 2);",
                f"x += {table}[x % 4] ? {table}[x % 4](x) : 5;",
                f"x += {table}[x % 4] == {member};",
                f"{table}[3] = x & 2 ? {member} : x & 1 ? {table}[x % 3] : nullptr;",
            ]
        )

    def body(self, calls):
        lines, statics = [], []
        if self.chance(0.4):
            kind = self.random.choice(list(_TYPES))
            lines.append(f"static {kind} own = {self.number(kind)};")
            statics.append(Place("own", kind))
        if self.chance(0.2):
            kind = self.random.choice(self.arrays).type
            lines.append(f"static {kind} *cursor = {self.address(kind)};")
            statics.append(Place("cursor[1]", kind))
        statements = [self.statement(statics) for _ in range(self.random.randint(1, 4))]
        statements += [f"x = x * 31 + {self.lvalue(statics)};" for _ in range(2)]
        statements += [f"x ^= {name}(x + 1);" for name in calls]
        self.random.shuffle(statements)
        return "".join(f"    {line}\n" for line in lines + statements)

    def add_function(self):
        name = f"f{len(self.functions)}"
        qualifiers = self.random.choice(["NOINLINE ", "static NOINLINE ", "inline NOINLINE ", ""])
        calls = self.functions[-1:] * self.chance(0.5)
        self.lines.append(
            f"{qualifiers}__device__ u64 {name}(u64 x) {{\n{self.body(calls)}    return x;\n}}"
        )
        self.functions.append(name)

    def add_kernel(self, name):
        body = self.body([self.random.choice(self.functions[-2:])])
        # Adding x keeps constant zeros from merging into a memset, which llvm-spirv gets wrong.
        shown = "".join(f"    out[{word}] = x + {self.lvalue([])};\n" for word in range(1, 7))
        head = f"KERNEL {name}(long *out, int seed) {{\n    u64 x = seed;\n"
        head += "    fuel = 3;\n" * self.recurses
        self.lines.append(f"{head}{body}    out[0] = x;\n{shown}}}")

    def steps(self, kernels):
        for _ in range(self.random.randint(3, 6)):
            if self.plain and self.chance(0.3):
                yield f"write {self.random.choice(self.plain)} = u8 {self.random.randrange(256)}"
            if self.chance(0.1):
                yield "reset"
            yield f"launch {self.random.choice(kernels)}({self.random.randrange(1000)})"
        yield from (f"read {name}" for name in self.plain)


def program(seed, *, cycles, prints=True, tables=False, recurses=False):
    """llvm-spirv cannot translate a program with `cycles`, so those must be lowered first.

    One with `tables` of functions, or one that `recurses` and allocates, needs a target.
    """
    generator = _Generator(seed, recurses)
    generator.add_array()
    makers = [
        generator.add_scalar,
        generator.add_array,
        generator.add_constant,
        generator.add_pointer,
        generator.add_struct,
        lambda: generator.add_list(cycles and generator.chance(0.7)),
    ]
    for make in generator.random.choices(
        makers, (2, 3, 1, 3, 2, 1), k=generator.random.randint(3, 10)
    ):
        make()
    generator.lines.append(
        "template <class T> NOINLINE __device__ u64 through(T *p, u64 x) { return p[x % 2] ^= x; }"
    )
    for _ in range(generator.random.randint(1, 5)):
        generator.add_function()
        if tables and len(generator.callbacks) < 2 and generator.chance(0.5):
            generator.add_function_table()
    if recurses:
        generator.add_again()
    kernels = [f"k{index}" for index in range(generator.random.randint(1, 2))]
    for name in kernels:
        generator.add_kernel(name)
    generator.lines.append(
        generate_pointers.kernel(generator.random, prints=prints, recurses=recurses)
    )
    every_step = [*generator.steps(kernels), *generate_pointers.steps(generator.random)]
    if recurses:
        constants = [table.text for table in generator.tables]
        generator.lines.append(
            generate_recursion.kernel(generator.random, tables=tables, constants=constants)
        )
        every_step += generate_recursion.steps(generator.random)
    every_step.append("fragile [llc|O2]")
    steps = "".join(f"//! {step}\n" for step in every_step)
    preamble = _PREAMBLE + _RECURSION * recurses
    return parse(f"random_{seed}.hip", steps + preamble + "\n".join(generator.lines) + "\n")
