"""What an entry point asks of the pipeline, and what it gets back."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple, cast

from globargs.model.facts import Global
from globargs.model.module import Format, Module
from globargs.model.target import Obstacle, Target
from globargs.plan.planner import Options, Outcome

if TYPE_CHECKING:
    from globargs.chipstar.lowering import Source
    from globargs.llvm.module import LlvmModule
    from globargs.spirv.binary.index import Index
    from globargs.spirv.module import SpirvModule
else:
    Source = object  # In quotes it would start Python's compiler, which is 3% of a small lowering.

Abi = Literal["native", "chipstar", "hip"]
"""Whose runtime will load the module. None means chipStar's if chipStar made the module, and `hip`
means that also for any other module that is not OpenCL C."""

Purpose = Literal["file", "compiler", "load", "load_as_is"]
"""What the caller wants:

- `file`: a module for anyone, and a description of its globals.
- `compiler`: the same module. The description may be missing.
- `load`: one for our own runtime or layer, with only what the target cannot do without.
- `load_as_is`: the same, but with the globals left as they are.
"""


class Request(NamedTuple):
    options: Options = Options()
    target: Target | None = None
    """Without one, globals are converted and nothing else is repaired or checked."""
    abi: Abi | None = None
    strip_debug: bool = False
    strict: bool = False
    """A global that stays is an error."""
    llvm_version: int | None = None
    purpose: Purpose = "file"
    source: Source | None = None
    """What `wrap` saw before chipStar's passes."""

    @property
    def is_loading(self) -> bool:
        return self.purpose in ("load", "load_as_is")


class Repair(NamedTuple):
    name: str
    summary: str


class Product:
    """A module on its way through the pipeline, and what is known about it so far."""

    def __init__(self, module: Module, request: Request, output: Format = "spv") -> None:
        self.module = module
        self.request = request
        self.target = request.target
        self.output = output
        self.had_odd_layouts = self.is_translated = self.is_from_back_end = False
        self.is_validated = False
        self.outcome: Outcome | None = None
        self.staying: Mapping[str, Global] = {}
        """The globals that are still program-scope."""
        self.repairs: list[Repair] = []
        self.obstacles: list[Obstacle] = []
        self.warnings: list[str] = []

    @property
    def llvm(self) -> "LlvmModule":
        return cast("LlvmModule", self.module)

    @property
    def spirv(self) -> "SpirvModule":
        return cast("SpirvModule", self.module)

    @property
    def index(self) -> "Index":
        return self.spirv.index
