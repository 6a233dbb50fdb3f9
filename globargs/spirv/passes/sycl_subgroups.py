"""radeonsi picks waves of 32 or 64 for each kernel that requires no size.

SYCL allows that, but many programs take their subgroups to be as wide as the widest that the device
lists, or as a warp of CUDA's. With 32 both are right, as they are on AMD's own driver for Navi.
"""

from globargs.model.target import Target
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.enums import Capability, Mode
from globargs.spirv.binary.named import Operands
from globargs.spirv.ir.program import Program
from globargs.spirv.passes.warps.emulate import depends_on_width
from globargs.spirv.passes.wide_waves.parts import Part

SUMMARY = "gives SYCL's subgroups 32 work-items where a kernel requires no size"

_WIDTH = 32
_WITH_SUBGROUP_SIZE = 0x10100


def run(program: Program, target: Target) -> bool:
    index, outline, editor = program.index, program.outline, program.editor
    loads = index.where(Operands.pointer, Part.built_ins(program), index.code(op.Load))
    others = index.code(op.ControlBarrier, *groups.SCOPED_GROUPS, *groups.INTEL_SUBGROUPS)
    users = {
        function.id
        for function in program.functions_at([*loads, *others])
        if any(depends_on_width(program, each) for each in function.instructions())
    }
    stated = {m.function for m in index.each(op.ExecutionMode) if m.mode == Mode.SUBGROUP_SIZE}
    kernels = [k for k in outline.entry_points if k not in stated and outline.reached([k]) & users]
    for kernel in kernels:
        editor.words[1] = max(index.version, _WITH_SUBGROUP_SIZE)
        editor.require(Capability.SUBGROUP_DISPATCH)
        editor.add(op.ExecutionMode, kernel, Mode.SUBGROUP_SIZE, _WIDTH)
    return bool(kernels)
