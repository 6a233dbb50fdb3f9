"""The tables that come from Khronos's grammar still agree with it."""

from globargs.spirv.binary import op
from tests.spirv import make_grammar


def test_the_generated_table_is_current():
    assert make_grammar.TARGET.read_text() == make_grammar.generate()


def test_named_opcodes_have_the_grammar_s_numbers():
    numbers = {i["opname"]: i["opcode"] for i in make_grammar.load("spirv.core")["instructions"]}
    named = {f"Op{n}": v for n, v in vars(op).items() if isinstance(v, int) and not n.isupper()}
    assert len(named) > 100
    assert named == {name: numbers[name] for name in named}
