import pytest

import globargs
from globargs.runtime import Program
from tests.llvm.support import PATHS, assemble, says, versions
from tests.spirv.support import launch
from tests.support import tools


def each_version(paths):
    cases = [pytest.param(p, v, id=f"{p.stem}-{v}") for p in paths for v in versions(p)]
    return pytest.mark.parametrize(("path", "version"), cases)


@each_version(PATHS)
def test_lowering(path, version):
    result = globargs.lower(assemble(path.read_text(), version), convert_all=True)
    for warning, expected in zip(result.warnings, says(path, "KEPT"), strict=True):
        assert warning.startswith(expected)
    kernels = {kernel["name"]: kernel["implicit_args"] for kernel in result.report["kernels"]}
    for expected in says(path, "ARGUMENTS"):
        assert kernels["k"] == expected.split()
    text = tools.llvm_dis(result.module, llvm=version)
    if "; CHECK" in path.read_text():
        tools.run("filecheck", path, stdin=text.encode())
    assert globargs.lower(result.module, convert_all=True).module == result.module


@pytest.mark.drivers("llvmpipe")
@each_version([path for path in PATHS if says(path, "RUN")])
def test_values_also_when_packed_later_and_optimised(path, version, queue):
    plain = globargs.lower(assemble(path.read_text(), version), convert_all=True).module
    packed = globargs.lower(plain, convert_all=True, pack=True).module
    for bitcode in plain, tools.opt(packed, "-O2", llvm=version):
        kernel = (
            Program(queue.context, tools.translate(bitcode, llvm=version), lower=False).build().k
        )
        for line in says(path, "RUN"):
            expected = [int(number) for number in line.split()]
            assert launch(queue, kernel, len(expected), dtype="int64") == expected
