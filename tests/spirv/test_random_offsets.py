"""Random indexes that wrap at every width. Each address must stay what Python says it is."""

import operator
import random
from typing import NamedTuple

import numpy
import pytest

from tests.spirv.support import expand
from tests.support import passes, tools

WIDTHS = (8, 16, 32, 32, 32, 64, 64)
INPUTS, CHAINS = 12, 150
HEADING = """
; INCLUDE: heading
OpCapability Int16
OpMemoryModel Physical64 OpenCL
OpEntryPoint Kernel %k "k" %tile
OpDecorate %packed CPacked
{decorations}
%void = OpTypeVoid
%i8 = OpTypeInt 8 0
%i16 = OpTypeInt 16 0
%i32 = OpTypeInt 32 0
%i64 = OpTypeInt 64 0
%five = OpConstant %i32 5
%one = OpConstant %i32 1
%two = OpConstant %i32 2
%row = OpTypeArray %i16 %five
%record = OpTypeStruct %i32 %row
%three = OpConstant %i32 3
%triple = OpTypeVector %i16 3
%triples = OpTypeArray %triple %five
%local_i8 = OpTypePointer Workgroup %i8
%packed = OpTypeStruct %i8 %i64 %row
%mixed = OpTypeStruct %i8 %packed %local_i8 %triples %i8
%global_mixed = OpTypePointer CrossWorkgroup %mixed
%global_i8 = OpTypePointer CrossWorkgroup %i8
%global_i16 = OpTypePointer CrossWorkgroup %i16
%global_i64 = OpTypePointer CrossWorkgroup %i64
%global_record = OpTypePointer CrossWorkgroup %record
%local_i16 = OpTypePointer Workgroup %i16
%local_record = OpTypePointer Workgroup %record
%tile = OpVariable %local_record Workgroup
%kernel = OpTypeFunction %void %global_i64
{constants}
%k = OpFunction %void None %kernel
%out = OpFunctionParameter %global_i64
%entry = OpLabel
%records = OpBitcast %global_record %out
%mixtures = OpBitcast %global_mixed %out
%bytes = OpBitcast %global_i8 %out
"""
EXACT = {
    "IAdd": operator.add,
    "ISub": operator.sub,
    "IMul": operator.mul,
    "ShiftLeftLogical": operator.lshift,
}
OTHERS = {
    "BitwiseAnd": operator.and_,
    "BitwiseOr": operator.or_,
    "BitwiseXor": operator.xor,
    "ShiftRightLogical": operator.rshift,
    "ShiftRightArithmetic": operator.rshift,
    "UMod": operator.mod,
    "UDiv": operator.floordiv,
}


class Value(NamedTuple):
    name: str
    width: int
    bits: int

    @property
    def signed(self):
        return self.bits - (self.bits >> self.width - 1 << self.width)


class Kernel:
    def __init__(self, seed):
        self.pick = random.Random(seed)
        self.constants, self.decorations, self.code, self.expected = [], [], [], []
        self.inputs = [self.edge(self.pick.choice(WIDTHS)) for _ in range(INPUTS)]
        self.loaded = [self.emit("Load", 64, n, self.slot(i)) for i, n in enumerate(self.inputs)]
        for _ in range(CHAINS):
            self.chain()

    def edge(self, width):
        """A number near one at which something wraps."""
        corner = self.pick.choice([0, 0, 1 << width - 1, 1 << self.pick.randrange(width)])
        return (corner + self.pick.randint(-4, 4)) % (1 << width)

    def constant(self, width, bits):
        self.constants.append(f"%c{len(self.constants)} = OpConstant %i{width} {bits}")
        return Value(f"%c{len(self.constants) - 1}", width, bits)

    def instruction(self, opcode, kind, *operands):
        words = " ".join(getattr(operand, "name", operand) for operand in operands)
        self.code.append(f"%v{len(self.code)} = Op{opcode} {kind} {words}")
        return f"%v{len(self.code) - 1}"

    def emit(self, opcode, width, number, *operands):
        return Value(
            self.instruction(opcode, f"%i{width}", *operands), width, number % (1 << width)
        )

    def slot(self, place):
        return self.instruction("PtrAccessChain", "%global_i64", "%out", self.constant(32, place))

    def converted(self, value, width):
        if value.width == width:
            return value
        opcode, number = self.pick.choice([("UConvert", value.bits), ("SConvert", value.signed)])
        if self.pick.random() < 0.75:
            return self.emit(opcode, width, number, value)
        least = -(1 << width - 1) if opcode == "SConvert" else 0
        result = self.emit(opcode, width, min(max(number, least), least + (1 << width) - 1), value)
        self.decorations.append(f"OpDecorate {result.name} SaturatedConversion")
        return result

    def expression(self, width, depth):
        pick = self.pick
        if not depth:
            return self.converted(pick.choice(self.loaded), width)
        if pick.random() < 0.25:
            return self.converted(self.expression(pick.choice(WIDTHS), depth - 1), width)
        opcode, left = pick.choice([*EXACT, *EXACT, *OTHERS]), self.expression(width, depth - 1)
        if "Shift" in opcode:
            right = self.constant(
                width, pick.choice([1, 2, 3, width // 2 - 2, width // 2, width - 1])
            )
        elif opcode == "BitwiseOr":
            right = self.constant(width, pick.choice([1, 2, 3, 7, 1 << width - 1]))
        elif opcode.startswith("U"):
            right = self.constant(width, self.edge(width) or 1)
        elif pick.random() < 0.8:
            mask = (1 << pick.randint(1, width)) - 1
            right = self.constant(width, mask if "And" in opcode else self.edge(width))
        else:
            right = self.expression(width, depth - 1)
        compute = {**EXACT, **OTHERS}[opcode]
        number = compute(left.signed if "Arithmetic" in opcode else left.bits, right.bits)
        result = self.emit(opcode, width, number, left, right)
        if opcode in EXACT:
            self.promise(result, "NoUnsignedWrap", number == result.bits)
            self.promise(
                result, "NoSignedWrap", compute(left.signed, right.signed) == result.signed
            )
        return result

    def promise(self, value, decoration, is_true):
        if is_true and self.pick.random() < 0.4:
            self.decorations.append(f"OpDecorate {value.name} {decoration}")

    def chain(self):
        """Stores the distance between two pointers. Local ones have only 32 bits."""
        first, second = (self.expression(self.pick.choice(WIDTHS[2:]), depth) for depth in (4, 2))
        base = self.pick.choice(["%bytes", "%records", "%mixtures", "%tile"])
        if base == "%bytes":
            end = self.instruction("PtrAccessChain", "%global_i8", base, first)
            distance = first.signed
        elif base == "%mixtures":
            steps, within = self.pick.choice(
                [
                    (("%one", "%two", second), 10 + 2 * second.signed),
                    (("%three", second, "%two"), 32 + 8 * second.signed + 4),
                ]
            )
            end = self.instruction("PtrAccessChain", "%global_i16", base, first, *steps)
            distance = 80 * first.signed + within
        else:
            kind = "%local_i16" if base == "%tile" else "%global_i16"
            end = self.instruction("PtrAccessChain", kind, base, first, "%one", second)
            distance = 16 * first.signed + 4 + 2 * second.signed
        width = 32 if base == "%tile" else 64
        ends = [self.emit("ConvertPtrToU", width, 0, pointer) for pointer in (end, base)]
        found = self.emit("ISub", width, distance, *ends)
        found = found if width == 64 else self.emit("UConvert", 64, found.bits, found)
        self.code.append(f"OpStore {self.slot(INPUTS + len(self.expected))} {found.name}")
        self.expected.append(found.bits)

    def assemble(self):
        lists = {name: "\n".join(getattr(self, name)) for name in ("decorations", "constants")}
        text = "\n".join([HEADING.format(**lists), *self.code, "OpReturn", "OpFunctionEnd"])
        return tools.spirv_as(expand(text), version="1.4")


@pytest.mark.drivers("llvmpipe")
@pytest.mark.parametrize("seed", range(3))
def test_no_address_changes(queue, seed):
    import pyopencl

    kernel = Kernel(seed)
    product = passes.run("offsets", kernel.assemble())
    assert product.repairs
    numbers = numpy.array(kernel.inputs + [0] * CHAINS, numpy.uint64)
    buffer = pyopencl.Buffer(queue.context, pyopencl.mem_flags.COPY_HOST_PTR, hostbuf=numbers)
    pyopencl.Program(queue.context, product.module.to_bytes()).build().k(queue, (1,), None, buffer)
    pyopencl.enqueue_copy(queue, numbers, buffer)
    assert numbers[INPUTS:].tolist() == kernel.expected
