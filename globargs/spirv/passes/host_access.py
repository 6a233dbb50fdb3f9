"""Neither Mesa nor SPIRV-Tools can read the decorations of a `device_global`.

The layer reads the host's names for them beforehand. One that is not exported gets the host's name
as its own: the host writes it, and another unit may have a static of the same name.
"""

from globargs.model.target import Target
from globargs.spirv.analysis import host_access
from globargs.spirv.binary import op
from globargs.spirv.binary.named import Operands
from globargs.spirv.ir.program import Program

SUMMARY = "drops the decorations of SYCL's device globals"

_EXTENSIONS = ("SPV_INTEL_global_variable_decorations", "SPV_INTEL_global_variable_host_access")
_FOR_FPGAS = (6148, 6149)


def run(program: Program, target: Target) -> bool:
    index, editor = program.index, program.editor
    for variable, name in host_access.host_names(index).items():
        if index.linkage(variable) is None:
            editor.export(variable, name)
    decorations = (*host_access.DECORATIONS, *_FOR_FPGAS)
    for at in (
        *index.where(Operands.capability, host_access.CAPABILITIES, index.find(op.Capability)),
        *(each.at for each in index.each(op.Extension) if each.name in _EXTENSIONS),
        *index.where(Operands.decoration, decorations, index.find(op.Decorate)),
    ):
        editor.remove(at)
    return bool(editor.removed)
