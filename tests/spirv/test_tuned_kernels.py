"""The kernels whose instructions benchmarks/ counts give the same bytes with and without tuning."""

import re

import numpy
import pytest

from benchmarks import instructions
from globargs.pipeline import loading, order, targets
from tests.support import tools

THREADS, WORDS = 256, 1 << 15
SCALARS = {"n": 48, "across": 2, "width": 300, "height": 9, "rows": 300, "threads": 512}
GLOBALS = {"weights": "f4", "table": "u4", "centres": "f4"}


def numbers(pick, is_float, count=WORDS):
    return pick.random(count, "f4") if is_float else pick.integers(0, 40, count, "i4")


def results(queue, text, module):
    import pyopencl

    from globargs.runtime import Program

    program, pick, found = Program(queue.context, module).build(), numpy.random.default_rng(1), {}
    for name, kind in GLOBALS.items():
        if name in text:
            variable = program.globals[name]
            variable.write(queue, numbers(pick, kind == "f4", variable.size // 4))
    flags = pyopencl.mem_flags.COPY_HOST_PTR
    for kernel, parameters in re.findall(r"^KERNEL (\w+)\((.*)\)", text, re.MULTILINE):
        arguments, buffers = [], []
        for parameter in parameters.split(","):
            is_float = "float" in parameter or "Body" in parameter
            if "*" in parameter:
                buffers.append(
                    pyopencl.Buffer(queue.context, flags, hostbuf=numbers(pick, is_float))
                )
                # `halo` reads before its first element.
                arguments.append(buffers[-1].get_sub_region(4096, 4 * WORDS - 4096))
            else:
                scalar = SCALARS.get(parameter.split()[-1])
                arguments.append(numpy.float32(0.3) if is_float else numpy.int32(scalar))
        program.kernel(kernel)(queue, (2 * THREADS,), (THREADS,), *arguments)
        found[kernel] = bytearray(4 * WORDS)
        pyopencl.enqueue_copy(queue, found[kernel], buffers[0])
    return found | {name: bytes(each.read(queue)) for name, each in program.globals.items()}


@pytest.mark.drivers("amd")
@pytest.mark.parametrize("name", ["everyday", "loops"])
def test_tuning_changes_no_value(queue, monkeypatch, name):
    text = instructions.source(name)
    flags = (*instructions.FLAGS, "--offload=spirv64", "-emit-llvm", "-c")
    module = tools.translate(tools.convert(text, "clang-22", *flags), llvm=22)
    assert "offsets" in loading.prepare(module, targets.RADEONSI).changes
    tuned = results(queue, text, module)
    monkeypatch.setattr(order, "_MOST_TUNED", 0)
    assert "offsets" not in loading.prepare(module, targets.RADEONSI).changes
    plain = results(queue, text, module)
    assert [kernel for kernel in tuned if tuned[kernel] != plain[kernel]] == []
