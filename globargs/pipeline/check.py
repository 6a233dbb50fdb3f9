"""The last step on every route: what is left that the target cannot run."""

from collections.abc import Iterator, Sequence

from globargs.model import chipstar, reasons
from globargs.model.facts import Reason
from globargs.model.target import Obstacle, Target
from globargs.pipeline import report
from globargs.pipeline.request import Product
from globargs.spirv.analysis import hazards
from globargs.spirv.module import SpirvModule
from globargs.support.errors import Error

_UNLOWERED = Reason(
    "it has not been lowered", "run `globargs lower --all`, or leave out lower=False"
)


class Refusal(Error):
    """The module is sound, and the target cannot run it."""


def pointer_size(module: SpirvModule, target: Target) -> None:
    given, wanted = module.symbols.pointer_size, target.pointer_size
    if wanted not in (None, given):
        raise Error(
            f"has {8 * given}-bit pointers, and the device has {8 * (wanted or 0)}-bit ones",
            f"compile it for spirv{8 * (wanted or 0)}",
        )


def obstacles(product: Product, target: Target) -> list[Obstacle]:
    found = list(hazards.find(product.spirv.symbols, target))
    return found + ([] if target.max_global_size else list(_staying(product, target)))


def _staying(product: Product, target: Target) -> Iterator[Obstacle]:
    outcome = product.outcome
    if outcome is None:
        return
    users = {name: f.name for f in reversed([*outcome.facts.functions.values()]) for name in f.uses}
    # Name the user's own variables, and the ones that no lowering can help, first.
    for name in sorted(
        product.staying.keys() - {chipstar.DEVICE_HEAP},
        key=lambda n: (n not in outcome.kept, n in outcome.removed, n),
    ):
        reason = outcome.kept.get(name, _UNLOWERED)
        cause = f"{target.name} has no program-scope globals, and {report.stays(name, reason)}"
        needs_link = reason.remedy == reasons.IMPORTED.remedy
        yield Obstacle(users.get(name), cause, reason.remedy, needs_link)


def refuse(found: Sequence[Obstacle]) -> None:
    if found:
        more = f" (and {len(found) - 1} more, which `globargs inspect --target rusticl` lists)"
        raise Refusal(found[0].cause + (more if found[1:] else ""), found[0].remedy)
