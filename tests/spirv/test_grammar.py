"""The tables that come from Khronos's grammar still agree with it."""

from tests.spirv import make_grammar


def test_the_generated_files_are_current():
    generated = make_grammar.generate()
    assert {name: (make_grammar.FOLDER / name).read_text() for name in generated} == generated
