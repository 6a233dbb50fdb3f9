"""Random casts, offsets, selects and phis over globals and private memory, against a model."""

import random
from typing import NamedTuple

import pytest

import globargs
from tests.spirv.support import launch, module
from tests.support import tools

LOADS = 12
STEPS = {"int": {"0i": 0, "1i": 4, "2i": 8}, "char": {"0i": 0, "4i": 4, "8i": 8}}
DECLARATIONS = """
%true = OpConstantTrue %bool
%false = OpConstantFalse %bool
%private_ints = OpTypePointer Function %ints
%private_char = OpTypePointer Function %char
%reader = OpTypeFunction %int %generic_int
%a = OpVariable %global_ints CrossWorkgroup %tens
%b = OpVariable %global_ints CrossWorkgroup %tens
"""
READER = """
%read = OpFunction %int None %reader
%from = OpFunctionParameter %generic_int
%start = OpLabel
%got = OpLoad %int %from
OpReturnValue %got
OpFunctionEnd
"""


class Pointer(NamedTuple):
    name: str
    space: str
    pointee: str
    variable: str
    offset: int = 0

    @property
    def type(self):
        return f"%{self.space}_{self.pointee}"


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.constants, self.code, self.expected = [], [], []
        self.memory = {name: [10, 20, 30, 40] for name in ("a", "b", "own")}
        self.pointers = [Pointer(f"%{name}", "global", "ints", name) for name in "ab"]
        self.block = "%entry"
        for _ in range(8):
            self.step(self.constants, "OpSpecConstantOp {type} {opcode}")
        self.code.append("%own = OpVariable %private_ints Function %tens")
        self.pointers.append(Pointer("%own", "private", "ints", "own"))
        while len(self.expected) < LOADS:
            self.step(self.code, "Op{opcode} {type}")
            self.random.choice([self.merge, self.access, self.access])()

    def define(self, lines, form, opcode, operands, pointer):
        pointer = pointer._replace(name=f"%p{len(self.pointers)}")
        lines.append(f"{pointer.name} = {form.format(opcode=opcode, type=pointer.type)} {operands}")
        self.pointers.append(pointer)

    def step(self, lines, form):
        base = self.random.choice(
            self.pointers[-6:] if self.random.random() < 0.5 else self.pointers
        )
        pointee = self.random.choice(["int", "int", "char"])
        choices = [("Bitcast", "", base._replace(pointee=pointee))] * (pointee != base.pointee)
        if base.space != "generic":
            choices.append(("PtrCastToGeneric", "", base._replace(space="generic")))
        elif base.variable != "own":
            choices.append(("GenericCastToPtr", "", base._replace(space="global")))
        for index, size in STEPS.get(base.pointee, {}).items():
            if base.offset + size < 16:
                moved = base._replace(offset=base.offset + size)
                choices.append(("PtrAccessChain", f"%{index}", moved))
        opcode, operands, result = self.random.choice(choices)
        self.define(lines, form, opcode, f"{base.name} {operands}", result)

    def merge(self):
        one = self.random.choice(self.pointers)
        other = self.random.choice([p for p in self.pointers if p.type == one.type])
        condition, chosen = self.random.choice([("%true", one), ("%false", other)])
        if self.random.random() < 0.5:
            opcode, operands = "Select", f"{condition} {one.name} {other.name}"
        else:
            side, join = f"%side{len(self.code)}", f"%join{len(self.code)}"
            self.code += [f"OpBranchConditional {condition} {side} {join}", f"{side} = OpLabel"]
            self.code += [f"OpBranch {join}", f"{join} = OpLabel"]
            opcode, operands = "Phi", f"{one.name} {side} {other.name} {self.block}"
            self.block = join
        self.define(self.code, "Op{opcode} {type}", opcode, operands, chosen)

    def access(self):
        if not (candidates := [p for p in self.pointers if p.pointee == "int"]):
            return
        pointer, n = self.random.choice(candidates), len(self.expected)
        cells, cell = self.memory[pointer.variable], pointer.offset // 4
        by_call = pointer.space == "generic" and self.random.random() < 0.3
        self.constants.append(f"%n{n} = OpConstant %int {n}")
        self.code += [
            f"%v{n} = {'OpFunctionCall %int %read' if by_call else 'OpLoad %int'} {pointer.name}",
            f"%w{n} = OpIAdd %int %v{n} %1i",
            f"OpStore {pointer.name} %w{n}",
            f"%o{n} = OpPtrAccessChain %global_int %out %n{n}",
            f"OpStore %o{n} %v{n}",
        ]
        self.expected.append(cells[cell])
        cells[cell] += 1

    def assemble(self):
        return module(DECLARATIONS + "\n".join(self.constants), "\n".join(self.code), READER)


@pytest.mark.parametrize("seed", range(40))
def test_the_result_is_valid_and_resolves_all_pointers_or_none(seed):
    program = Program(seed)
    tools.spirv_val(globargs.lower(program.assemble(), convert_all=True, pack=seed % 2).module)
    result = globargs.lower(program.assemble(), target="rusticl", validate=True)
    is_resolved = "generic_pointers" in [repair["name"] for repair in result.report["repairs"]]
    assert is_resolved == ("OpTypePointer Generic" not in tools.spirv_dis(result.module))


@pytest.mark.drivers("llvmpipe")
@pytest.mark.parametrize("seed", range(20))
def test_values(seed, queue):
    from globargs import runtime

    program = Program(seed)
    kernel = runtime.Program(queue.context, program.assemble()).build().kernel("k")
    assert launch(queue, kernel, LOADS) == program.expected
