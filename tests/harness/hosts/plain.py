"""A pyopencl host that knows nothing of globargs. $PYOPENCL_CTX picks among several devices."""

import ctypes
import gc
import sys
from pathlib import Path

import numpy
import pyopencl


class Refusal(Exception):
    pass


class PlainHost:
    refusal = Refusal

    def __init__(self):
        self.context = pyopencl.create_some_context(interactive=False)
        self.queue = pyopencl.CommandQueue(self.context)
        self.module = self.program = None

    def describe(self):
        (device,) = self.context.devices
        return f"{device.name} ({device.platform.name} {device.driver_version})".encode()

    def load(self, mode, *path):
        self.module = Path(" ".join(path)).read_bytes()
        self.reset()

    def reset(self):
        """Globals belong to a program, so a new one has the initial values."""
        self.program = pyopencl.Program(self.context, self.module)
        try:
            self.program.build()
        except pyopencl.RuntimeError as error:
            if error.code == pyopencl.status_code.BUILD_PROGRAM_FAILURE:
                raise Refusal(error) from None
            raise

    def kernel(self, name):
        return pyopencl.Kernel(self.program, name)

    def launch(self, name, words, items, group, *arguments):
        output = numpy.zeros(int(words), numpy.int64)
        flags = pyopencl.mem_flags.READ_WRITE | pyopencl.mem_flags.COPY_HOST_PTR
        buffer = pyopencl.Buffer(self.context, flags, hostbuf=output)
        self.kernel(name)(
            self.queue, (int(items),), (int(group),), buffer, *map(numpy.int32, arguments)
        )
        pyopencl.enqueue_copy(self.queue, output, buffer)
        self.queue.finish()
        return output.tobytes()

    def unload(self):
        self.queue.finish()
        self.program = None
        gc.collect(1)

    def serve(self):
        flush_c_streams = ctypes.CDLL(None).fflush
        for line in sys.stdin:
            action, *operands = line.rstrip("\n").split(" ")
            try:
                answer = f"ok {(getattr(self, action)(*operands) or b'').hex()}"
            except self.refusal as refusal:
                answer = f"refused {refusal}"
            except Exception as error:
                answer = f"error {type(error).__name__}: {error}"
            flush_c_streams(None)
            print("\n@@", answer.replace("\n", " "), flush=True)


if __name__ == "__main__":
    PlainHost().serve()
