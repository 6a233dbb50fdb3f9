"""A host that knows only chipStar's helper-kernel protocol, as docs/chipstar.md gives it.

It uses no code of globargs, and never reads the manifest.
"""

import ctypes
import re

import numpy
import pyopencl as cl

from tests.support import tools

_INFO = "__chip_var_info_"
_SVM_POINTERS = 0x11B6


def table(module, name):
    """The bytes of an exported variable, or None. Each must be an OpConstant."""
    text = tools.spirv_dis(module, "--raw-id")
    linkage = re.search(rf'OpDecorate (%\d+) LinkageAttributes "{re.escape(name)}" ', text)
    if not linkage:
        return None
    definitions = dict(re.findall(r"(%\d+) = (.*)", text))
    initializer = definitions[linkage[1]].split()[-1]
    opcode, _, *elements = definitions[initializer].split()
    constants = [
        definitions[e].split() for e in (elements if "Composite" in opcode else [initializer])
    ]
    assert {words[0] for words in constants} == {"OpConstant"}
    return bytes(int(words[2]) for words in constants)


class Host:
    def __init__(self, queue, module, already_allocated=(), executes=True):
        """`already_allocated` are unregistered names that an earlier module announced."""
        self.queue = queue
        program = cl.Program(queue.context, module).build()
        self.kernels = {kernel.function_name: kernel for kernel in program.all_kernels()}
        self.module = module
        self._executes = executes
        self._follows_pointers = table(module, "__chip_module_has_no_IGBAs") != b"\1"
        self.storage = {}
        self._initialised = []
        for name in [k.removeprefix(_INFO) for k in self.kernels if k.startswith(_INFO)]:
            if name not in already_allocated:
                self._allocate(name)
        self.reset()

    def _allocate(self, name):
        size, alignment, initialised = (
            self.results(_INFO + name, 3) if self._executes else (8, 8, 0)
        )
        assert size > 0
        assert alignment > 0
        # As in chipStar, the alignment is ignored, and fresh memory holds anything.
        self.storage[name] = cl.csvm_empty(self.queue.context, size, numpy.uint8)
        self.write(name, b"\xa5" * size)
        if initialised:
            self._initialised.append(name)
        if f"__chip_var_bind_{name}" in self.kernels:
            self.launch(f"__chip_var_bind_{name}", cl.SVM(self.storage[name]))

    def reset(self):
        is_combined = "__chip_var_init_all" in self.kernels
        if is_combined:
            self.launch("__chip_var_init_all")
        for name in () if is_combined else self._initialised:
            takes_storage = self.kernels[f"__chip_var_init_{name}"].num_args == 1
            own = [cl.SVM(self.storage[name])] if takes_storage else []
            self.launch(f"__chip_var_init_{name}", *own)
        if "__chip_reset_non_symbols" in self.kernels:
            self.launch("__chip_reset_non_symbols")

    def launch(self, kernel, *arguments):
        annotated = (table(self.module, f"__chip_gvararg_{kernel}") or b"").decode()
        implicit = [cl.SVM(self.storage[name]) for name in annotated.split("\0")[:-1]]
        if self._follows_pointers and self.storage:
            self._declare_storage(self.kernels[kernel])
        self.kernels[kernel](self.queue, (1,), None, *arguments, *implicit).wait()

    def _declare_storage(self, kernel):
        pointers = numpy.array([each.ctypes.data for each in self.storage.values()], numpy.uintp)
        status = ctypes.CDLL(cl._cl.__file__).clSetKernelExecInfo(
            ctypes.c_void_p(kernel.int_ptr),
            _SVM_POINTERS,
            ctypes.c_size_t(pointers.nbytes),
            pointers.ctypes.data_as(ctypes.c_void_p),
        )
        assert status == 0

    def results(self, kernel, count):
        out = numpy.zeros(count, numpy.int64)
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        buffer = cl.Buffer(self.queue.context, flags, hostbuf=out)
        self.launch(kernel, buffer)
        cl.enqueue_copy(self.queue, out, buffer)
        return out.tolist()

    def write(self, name, data):
        source = numpy.frombuffer(bytearray(data), numpy.uint8)
        cl.enqueue_copy(self.queue, cl.SVM(self.storage[name][: len(source)]), source)

    def read(self, name):
        out = numpy.empty_like(self.storage[name])
        cl.enqueue_copy(self.queue, out, cl.SVM(self.storage[name]))
        return out.view(numpy.int64).tolist()
