"""Edits that would be easy to lose or to make twice."""

import pytest

from globargs.spirv.binary import op
from globargs.spirv.binary.editor import Editor, instruction, string
from globargs.spirv.binary.enums import Mode
from globargs.spirv.binary.index import Index
from tests.spirv.support import module
from tests.support import tools

SWITCH = (
    "%n = OpLoad %int %out\nOpSwitch %n %other 5 %five\n%five = OpLabel\nOpReturn\n%other = OpLabel"
)


@pytest.fixture
def editor():
    return Editor(Index(module("%real = OpTypeFloat 32", SWITCH)))


def finished(editor):
    data = editor.finish()
    tools.spirv_val(data)
    return tools.spirv_dis(data)


def test_extensions_and_modes_go_into_their_sections(editor):
    (entry,) = editor.index.find(op.EntryPoint)
    editor.add(op.Extension, *string("SPV_KHR_linkonce_odr"))
    editor.add(op.ExecutionMode, editor.words[entry + 2], Mode.LOCAL_SIZE, 4, 1, 1)
    text = finished(editor)
    assert "SPV_KHR_linkonce_odr" in text
    assert "LocalSize 4 1 1" in text


def test_an_instruction_that_has_no_section_is_an_error(editor):
    with pytest.raises(ValueError, match="no section"):
        editor.add(op.Return)


def test_a_float_type_is_declared_once(editor):
    editor.type(op.TypeVector, editor.type(op.TypeFloat, 32), 2)
    assert finished(editor).count("OpTypeFloat") == 1


def test_the_second_replacement_wins(editor):
    at = editor.index.find(op.Return)[0]
    editor.replace(at, instruction(op.Return))
    editor.replace(at, instruction(op.Unreachable))
    text = finished(editor)
    assert (text.count("OpReturn"), text.count("OpUnreachable")) == (1, 1)


def test_the_labels_of_a_switch_are_ids_and_its_cases_are_not(editor):
    (at,) = editor.index.find(op.Switch)
    assert list(editor.index.id_offsets(at)) == [1, 2, 4]
