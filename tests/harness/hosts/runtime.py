"""The same host, on globargs.runtime."""

from pathlib import Path
from urllib.parse import unquote

import numpy

from globargs.runtime import Program
from globargs.support.errors import Error
from tests.harness.hosts.plain import PlainHost


class RuntimeHost(PlainHost):
    refusal = Error

    def load(self, mode, *path):
        module = Path(" ".join(path)).read_bytes()
        self.program = Program(self.context, module, lower=mode == "lower").build()

    def reset(self):
        self.program.reset(self.queue)

    def kernel(self, name):
        return self.program.kernel(name)

    def read(self, name):
        return self.program.globals[unquote(name)].read(self.queue, numpy.uint8).tobytes()

    def write(self, name, offset, data):
        array = numpy.frombuffer(bytes.fromhex(data), numpy.uint8)
        self.program.globals[unquote(name)].write(self.queue, array, offset=int(offset))


if __name__ == "__main__":
    RuntimeHost().serve()
