"""The instructions that 256 threads execute to add floats atomically, beside those for ints.

Run it as `ci/on amd python -m benchmarks.atomics`.
"""

import json
import os
import tempfile
from pathlib import Path

import numpy

from benchmarks.timing import print_rows
from globargs.pipeline import loading, targets
from tests.support import tools

THREADS = 256
ADDENDS = {"the same number": "1", "each its own number": "in[get_local_id(0)]"}


def executed(queue, log, kind, addend, chip):
    """Without those that only wait."""
    import pyopencl

    source = f"KERNEL k({kind} *sum, {kind} *in) {{ atomicAdd(sum, ({kind}){addend}); }}"
    target = targets.of_device("rusticl", f"Radeon (radeonsi, {chip}, ACO)", pointer_size=8)
    module = loading.prepare(tools.compile_hip(source), target).module.to_bytes()
    total, ones = numpy.zeros(1, f"{kind}32"), numpy.ones(THREADS, f"{kind}32")
    flags = pyopencl.mem_flags.COPY_HOST_PTR
    buffers = [pyopencl.Buffer(queue.context, flags, hostbuf=array) for array in (total, ones)]
    pyopencl.Program(queue.context, module).build().k(
        queue, (THREADS,), (THREADS,), *buffers
    ).wait()
    launch = json.loads(log.read_text().splitlines()[-1])
    pyopencl.enqueue_copy(queue, total, buffers[0])
    assert total[0] == THREADS
    assert launch["atomics"]
    return launch["instructions"] - launch["waits"]


def rows(log):
    import pyopencl

    queue = pyopencl.CommandQueue(pyopencl.create_some_context(False))
    for name, addend in ADDENDS.items():
        peer = executed(queue, log, "int", addend, "navi31")
        ours, other = (executed(queue, log, "float", addend, c) for c in ("navi31", "navi21"))
        print(f"Adding {name}: {peer} for ints, {ours} for floats, {other} with a sum in the wave")
        yield f"Floats to ints, adding {name}", ours / peer, 1.3


if __name__ == "__main__":
    with tempfile.NamedTemporaryFile() as file:
        os.environ["AMD_CARD_LOG"] = file.name
        print_rows(list(rows(Path(file.name))))
