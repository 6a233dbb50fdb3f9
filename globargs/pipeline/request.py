"""What an entry point asks of the pipeline, and what it gets back."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple

from globargs.model.facts import Global
from globargs.model.module import Module
from globargs.model.target import Obstacle, Target
from globargs.plan.planner import Options, Outcome

if TYPE_CHECKING:
    from globargs.chipstar.lowering import Source

Abi = Literal["native", "chipstar", "hip"]
"""Whose runtime will load the module. None means chipStar's if chipStar made the module, and `hip`
means that also for any other module that is not OpenCL C."""


class Request(NamedTuple):
    options: Options = Options()
    target: Target | None = None
    """Without one, globals are converted and nothing else is repaired or checked."""
    abi: Abi | None = None
    strip_debug: bool = False
    strict: bool = False
    """A global that stays is an error."""
    llvm_version: int | None = None
    is_loading: bool = False
    """Our own runtime is about to load it, and needs only what the target cannot do without."""
    converts: bool = True
    """False leaves the globals as they are."""
    describes: bool = True
    """False if the caller has no use for the outcome, which then may be missing."""
    source: "Source | None" = None
    """What `wrap` saw before chipStar's passes."""


class Repair(NamedTuple):
    name: str
    summary: str


class Product:
    """A module on its way through the pipeline, and what is known about it so far."""

    def __init__(self, module: Module, target: Target | None) -> None:
        self.module = module
        self.target = target
        self.outcome: Outcome | None = None
        self.staying: Mapping[str, Global] = {}
        """The globals that are still program-scope."""
        self.repairs: list[Repair] = []
        self.obstacles: list[Obstacle] = []
        self.warnings: list[str] = []
