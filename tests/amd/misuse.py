"""Mistakes that no kernel can make alone. Standard input names one, and the card must stop it."""

import ctypes
import fcntl
import mmap
import struct
import sys

import numpy
import pyopencl as cl

from tests.amd.plain import open_queue


def unlisted_memory():
    queue = open_queue()
    hidden = cl.SVMAllocation(queue.context, 4096, 0, cl.svm_mem_flags.READ_WRITE)
    source = "kernel void k(ulong address) { *(global int *)address = 1; }"
    kernel = cl.Program(queue.context, source).build().k
    kernel(queue, (1,), None, numpy.uint64(hidden.svm_ptr))
    queue.finish()


def image():
    queue = open_queue()
    pixels = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT)
    picture = cl.create_image(queue.context, cl.mem_flags.READ_WRITE, pixels, shape=(4, 4))
    source = "kernel void k(write_only image2d_t to) { write_imagef(to, (int2)0, (float4)1); }"
    cl.Program(queue.context, source).build().k(queue, (1,), None, picture)
    queue.finish()


def _call(number, layout, *values):
    """An ioctl of amdgpu's, which the card answers on any descriptor. Gives the words after it."""
    argument = bytearray(struct.pack(layout, *values))
    fcntl.ioctl(0, 3 << 30 | len(argument) << 16 | ord("d") << 8 | 0x40 + number, argument)
    return struct.unpack(layout, argument)


def drawing_packet():
    gem_va, submit, user_pointer, map_it, stream, handles, draw = 8, 4, 0x11, 1, 1, 6, 0x2D
    page, place = mmap.mmap(-1, 4096), 1 << 20
    page.write(struct.pack("<3I", 3 << 30 | 1 << 16 | draw << 8, 3, 2))
    address = ctypes.addressof(ctypes.c_char.from_buffer(page))
    handle = _call(user_pointer, "<QQII", address, 4096, 0, 0)[3]
    _call(gem_va, "<IIIIQQQ", handle, 0, map_it, 0, place, 0, 4096)
    alive = []

    def stored(layout, *values):
        alive.append(ctypes.create_string_buffer(struct.pack(layout, *values)))
        return ctypes.addressof(alive[-1])

    listed = stored("<IIIIQ", 0, 0, 1, 8, stored("<II", handle, 0))
    commands = stored("<IIQIIII", 0, 0, place, 12, 0, 0, 0)
    chunks = stored("<QQ", stored("<IIQ", handles, 6, listed), stored("<IIQ", stream, 8, commands))
    _call(submit, "<IIIIQ", 0, 0, 2, 0, chunks)


if __name__ == "__main__":
    globals()[sys.stdin.read()]()
