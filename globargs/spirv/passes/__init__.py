"""The repairs, one to a file. pipeline/order.py says which run, and in what order."""

from typing import Protocol

from globargs.model.target import Target
from globargs.spirv.ir.program import Program


class Repair(Protocol):
    """What each file here has."""

    SUMMARY: str
    """For `globargs inspect`."""

    def run(self, program: Program, target: Target) -> bool:
        """Whether it changed anything. If not, the module keeps its bytes."""
