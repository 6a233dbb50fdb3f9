"""Subgroup operations need SPIR-V 1.3. chipStar's patched translator claims less."""

from globargs.model.target import Target
from globargs.spirv.ir.program import Program

SUMMARY = "raises the SPIR-V version to the one that subgroup operations need"

_WITH_SUBGROUPS = 0x10300


def run(program: Program, target: Target) -> bool:
    program.editor.words[1] = _WITH_SUBGROUPS
    return program.index.version < _WITH_SUBGROUPS
