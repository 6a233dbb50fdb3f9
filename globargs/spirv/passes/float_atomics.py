"""The AMD compiler aborts on a float atomic that the chip lacks, so each becomes a loop.

So may llvmpipe on one of halves or doubles, depending on the processor.
"""

from functools import partial

from globargs.model.target import Target
from globargs.spirv.binary import groups
from globargs.spirv.binary.capabilities import CAPABILITIES
from globargs.spirv.ir.builder import Builder, replace_each
from globargs.spirv.ir.code import Instruction
from globargs.spirv.ir.program import Program
from globargs.spirv.passes import atomics, idioms

SUMMARY = "turns float atomics into compare-and-swap loops"


def run(program: Program, target: Target) -> bool:
    functions = program.functions_with(*groups.FLOAT_ATOMICS)
    replace_each(program, functions, lambda each: each.opcode in groups.FLOAT_ATOMICS, _loop)
    program.withdraw([name for name in CAPABILITIES if name.startswith("AtomicFloat")])
    return True


def _loop(code: Builder, each: Instruction) -> int:
    new = partial(atomics.updated, code, each)
    return idioms.update_atomically(code, each.pointer, each.type, each.memory, each.semantics, new)
