"""The pipeline, cut up to fit between a compiler's tools.

Ahead of chipStar's passes, host-visible variables are hidden from them, since they would lose the
addresses in their initialisers. Globals are converted right after those passes, or just before
translation if there are none. The SPIR-V is repaired and checked once it is written.
"""

from typing import TYPE_CHECKING

from globargs.model import chipstar
from globargs.model.module import Format
from globargs.pipeline import flow, formats, report
from globargs.pipeline.blame import blaming
from globargs.pipeline.request import Product, Request
from globargs.pipeline.targets import RUSTICL
from globargs.plan import policy
from globargs.plan.planner import Options
from globargs.wrap import workspace

if TYPE_CHECKING:
    from globargs.chipstar.lowering import Source

REQUEST = Request(Options(convert_all=True), RUSTICL, purpose="compiler")


def before_passes(bitcode: bytes) -> tuple[bytes, "Source"]:
    from globargs.chipstar.lowering import Source
    from globargs.llvm.chipstar import hide

    original = formats.read(bitcode, "bc")
    with blaming(None):
        product = Product(original, REQUEST)
        flow.repair_llvm(product)
        module = product.llvm
        facts = module.scan(trace_addresses=False)
        converted = policy.choose(facts, convert_all=True, keep=frozenset()).converted
        # chipStar's own variables, such as the abort flag, mean something to its passes.
        hidden = {
            name: facts.globals[name]
            for name in converted
            if facts.globals[name].host_visible and not name.startswith(chipstar.PREFIX)
        }
        module = hide(module, hidden.keys()) if hidden else module
    _warn(product)
    return bitcode if module is original else module.to_bytes(), Source(hidden, bitcode)


def after_passes(bitcode: bytes, source: "Source") -> bytes:
    return _run(bitcode, "bc", REQUEST._replace(abi="chipstar", source=source))


def before_translation(bitcode: bytes) -> bytes:
    return (
        bitcode if workspace.is_done(bitcode) else _run(bitcode, "bc", REQUEST._replace(abi="hip"))
    )


def finish(module: bytes) -> bytes:
    return module if workspace.is_done(module) else _run(module, "spv", REQUEST)


def finish_unseen(module: bytes) -> bytes:
    """For SPIR-V whose bitcode may have passed no hook."""
    return _run(module, "spv", REQUEST._replace(abi="hip"))


def _run(data: bytes, kind: Format, request: Request) -> bytes:
    data, product = flow.run(data, kind, kind, request)
    _warn(product)
    for obstacle in product.obstacles:
        if obstacle.needs_link:
            # A runtime may link it with more, as chipStar's does. Otherwise the driver says so.
            workspace.say("warning", f"{obstacle.cause}; {obstacle.remedy}")
    if fatal := [obstacle for obstacle in product.obstacles if not obstacle.needs_link]:
        from globargs.pipeline import check

        check.refuse(fatal)
    return workspace.mark_done(data)


def _warn(product: Product) -> None:
    for warning in report.warnings(product):
        workspace.say("warning", warning)
