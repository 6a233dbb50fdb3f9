"""The host's access to globals by name, under AddressSanitizer. variables.c holds the checks."""

import pytest

from tests.layer.conftest import SANITIZED, compile_c, withheld
from tests.spirv.support import expand
from tests.support import tools

# 6146 and 6147 are DPC++'s capability and decoration for a device_global.
MODULE = """
; INCLUDE: heading
OpCapability SubgroupDispatch
OpCapability !6146
OpExtension "SPV_INTEL_global_variable_decorations"
OpMemoryModel Physical64 OpenCL
OpEntryPoint Kernel %k "k"
OpExecutionMode %k SubgroupSize 16
OpDecorate %added SpecId 7
OpDecorate %adds SpecId 8
OpDecorate %table LinkageAttributes "table" Export
OpDecorate %table !6147 2 "_Z5table"
; INCLUDE: types
%global_long = OpTypePointer CrossWorkgroup %long
%with_index = OpTypeFunction %void %global_long %int
%added = OpSpecConstant %long 1
%adds = OpSpecConstantFalse %bool
%table = OpVariable %global_ints CrossWorkgroup %tens
%k = OpFunction %void None %with_index
%out = OpFunctionParameter %global_long
%index = OpFunctionParameter %int
%entry = OpLabel
%place = OpInBoundsPtrAccessChain %global_int %table %0i %index
%narrow = OpLoad %int %place
%wide = OpUConvert %long %narrow
%sum = OpIAdd %long %wide %added
%result = OpSelect %long %adds %sum %wide
OpStore %out %result
OpReturn
OpFunctionEnd
"""


@pytest.mark.drivers("llvmpipe")
@pytest.mark.parametrize(("hidden", "form"), [("", bytes), ("svm", bytes), ("", withheld)])
def test_globals_by_name(layer, tmp_path, hidden, form):
    module = tmp_path / "table.spv"
    module.write_bytes(form(tools.spirv_as(expand(MODULE))))
    layer.spy(hidden)
    program = compile_c("variables.c", *SANITIZED, "-Wno-unused", "-lOpenCL")
    assert ["host", "done"] in layer.sanitized(program, module)
