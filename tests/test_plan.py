"""The planner, on facts made by hand, and on random ones against a naive reference."""

import random

import pytest

from globargs import Error
from globargs.model import image, manifest, reasons
from globargs.model.facts import Facts, Function, Global, Image, Parameter, Relocation
from globargs.model.image import ImageBuilder
from globargs.plan import planner
from globargs.plan.planner import Options

POINTER = Parameter("pointer", 8, 8)


def kernel(name, uses=(), calls=(), parameters=()):
    return Function(name, len(parameters), frozenset(uses), frozenset(calls), (name,), parameters)


def helper(name, uses=(), calls=(), count=0, **facts):
    return Function(name, count, frozenset(uses), frozenset(calls), **facts)


def variable(name, points_to=(), size=8, align=8, **facts):
    relocations = tuple(Relocation(8 * i, target, 0) for i, target in enumerate(points_to))
    size = max(size, 8 * len(points_to))
    return Global(name, size, align, Image((), relocations), frozenset(points_to), **facts)


def make(variables, functions, tables=None, **options):
    facts = Facts(8, {v.name: v for v in variables}, {f.name: f for f in functions}, tables or {})
    return planner.make(facts, Options(**options))


def test_each_function_gets_just_what_it_reaches():
    functions = [kernel("k", "b", "f"), kernel("idle"), helper("f", "", "g"), helper("g", "a")]
    outcome = make([variable("b"), variable("a"), variable("host")], functions)
    assert outcome.arguments == {"k": ("a", "b"), "idle": ()}
    added = {name: signature.added for name, signature in outcome.plan.signatures.items()}
    assert added == {"k": ("a", "b"), "f": ("a",), "g": ("a",)}
    assert outcome.manifest.globals.keys() == {"a", "b", "host"}


def test_defaults_keep_cross_referenced_and_address_taken_globals():
    variables = [variable("p", ["t"]), variable("t"), variable("s", address_taken_in="k")]
    variables += [variable("c"), variable("llvm.used", ["c"]), variable("k0", constant_space=True)]
    outcome = make(variables, [kernel("k", ["p", "s", "c", "k0"])])
    assert outcome.kept == {
        "p": reasons.holds_address("t"),
        "s": reasons.address_taken("k"),
        "t": reasons.address_held_by("p"),
    }
    assert (outcome.arguments["k"], list(outcome.removed)) == (("c",), ["llvm.used"])


def test_a_kept_global_keeps_everything_its_initialisers_join():
    variables = [variable("a", ["b"]), variable("b"), variable("c", ["b"]), variable("free")]
    outcome = make(variables, [kernel("k")], convert_all=True, keep=frozenset("a"))
    assert outcome.kept.keys() == {"a", "b", "c"}
    assert outcome.kept["c"].remedy == reasons.REQUESTED.remedy


def test_a_fixed_signature_blocks_what_its_callees_use():
    fixed = helper("f", "", "g", fixed_signature=reasons.variadic("f"))
    outcome = make([variable("a")], [kernel("k", "a"), fixed, helper("g", "a")], convert_all=True)
    assert outcome.kept == {"a": reasons.variadic("f")}


@pytest.mark.parametrize(("count", "packed"), [(127, False), (128, True)])
def test_the_default_budget_is_1024_bytes(count, packed):
    names = [f"g{n}" for n in range(count)]
    outcome = make(map(variable, names), [kernel("k", names, parameters=(POINTER,))])
    assert len(outcome.arguments["k"]) == (1 if packed else count)


@pytest.mark.parametrize(("own", "added"), [(252, 3), (253, 1), (255, 0)])
def test_no_function_passes_255_parameters(own, added):
    outcome = make(map(variable, "abc"), [kernel("k", "", "f"), helper("f", "abc", count=own)])
    assert len(outcome.arguments["k"]) == added
    assert len(outcome.kept) == (0 if added else 3)


def test_the_pack_does_not_take_a_users_name():
    outcome = make([variable("__globargs_pack")], [kernel("k", ["__globargs_pack"])], pack=True)
    assert outcome.arguments["k"] == ("__globargs_pack.1",)


def test_lowering_further_keeps_earlier_offsets_and_reorders_by_name():
    first = make([variable("m"), variable("z", size=3)], [kernel("k", "mz")], pack=True)
    lowered = kernel("k", "A", parameters=(POINTER,))
    second = make([variable("A", align=64)], [lowered], first.plan.tables)
    assert second.plan.signatures["k"] == (("A", "__globargs_pack"), ("__globargs_pack",))
    assert first.manifest.slots.items() <= second.manifest.slots.items()


def test_a_table_that_does_not_match_its_kernel_is_refused():
    first = make([variable("a")], [kernel("k", "a")])
    with pytest.raises(Error, match="table of 'k' does not match"):
        make([], [kernel("k")], first.plan.tables)


@pytest.mark.parametrize("seed", range(60))
def test_random_call_graphs(seed):
    pick = random.Random(seed)
    names = [f"g{n}" for n in range(pick.randint(1, 40))]
    variables = [variable(n, size=pick.randrange(99), align=1 << pick.randrange(13)) for n in names]
    labels = [f"f{n}" for n in range(pick.randint(3, 30))]
    functions = {
        label: (kernel if index < 3 else helper)(
            label,
            pick.choices(names, k=pick.randrange(4)),
            pick.choices(labels, k=pick.randrange(3)),
        )
        for index, label in enumerate(labels)
    }
    budget = pick.choice([16, 64, 1024])
    outcome = make(variables, functions.values(), max_arg_bytes=budget)

    for label in labels:
        reached = {label}
        for _ in labels:
            reached |= {callee for caller in reached for callee in functions[caller].calls}
        needed = {outcome.plan.slots[g].argument for f in reached for g in functions[f].uses}
        signature = outcome.plan.signatures.get(label)
        assert (signature.added if signature else ()) == tuple(sorted(needed))
    assert all(8 * len(arguments) <= budget for arguments in outcome.arguments.values())
    # Decoding also checks that no two globals overlap in the pack.
    decoded = manifest.decode(outcome.plan.tables)
    assert decoded.blocks() == outcome.manifest.blocks()
    alignments = {block.name: block.align for block in decoded.blocks()}
    for expected in variables:
        block, offset = decoded.home(expected.name)
        assert offset % expected.align == alignments[block] % expected.align == 0


@pytest.mark.parametrize("seed", range(30))
def test_an_image_holds_the_same_bytes_however_it_was_written(seed):
    pick = random.Random(seed)
    pieces = [
        pick.choice([bytes, pick.randbytes])(pick.choice([1, 63, 64, 5000])) for _ in range(9)
    ]
    data = b"".join(pieces)
    whole, cut = ImageBuilder(), ImageBuilder()
    whole.write(0, data)
    for index in pick.sample(range(9), 9):
        if any(pieces[index]):
            cut.write(sum(map(len, pieces[:index])), pieces[index])
    assert cut.finish() == whole.finish()
    assert image.read(whole.finish(), 0, len(data)) == data
    assert not any(bytes(64) in run for _, run in whole.finish().runs)
