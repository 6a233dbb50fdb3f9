"""`globargs inspect` for a whole binary: a report on each of its device modules."""

from globargs.model import tables
from globargs.model.target import Obstacle
from globargs.pipeline import api, binaries, report
from globargs.pipeline.report import Report
from globargs.pipeline.request import Request
from globargs.support import names
from globargs.support.errors import Bug, Error


def describe(data: bytes, request: Request, warnings: list[str]) -> Report:
    """The lists of all the modules joined, as for a bundle, and `modules` with each one's own."""
    modules = [_one(name, module, request, warnings) for name, module in binaries.modules(data)]
    keys = ["globals", "kernels", "packs"] + (["repairs", "obstacles"] if request.target else [])
    joined: Report = {key: [item for module in modules for item in module[key]] for key in keys}
    if request.target:
        joined["repairs"] = list({repair["name"]: repair for repair in joined["repairs"]}.values())
    return joined | {"modules": modules}


def _one(name: str, module: bytes, request: Request, warnings: list[str]) -> Report:
    heading = {"name": name, "lowered": tables.MANIFEST_PREFIX.encode() in module}
    try:
        result = api.run(module, request)
    except Bug:
        raise
    except Error as error:
        if not request.target:
            raise Error(f"{names.printable(name)}: {error.cause}", error.remedy) from None
        obstacle = report.obstacle(Obstacle(None, f"the module {error.cause}", error.remedy))
        return heading | report.describe([]) | {"repairs": [], "obstacles": [obstacle]}
    warnings += [f"{names.printable(name)}: {warning}" for warning in result.warnings]
    return heading | result.report


def as_text(described: Report, /) -> str:
    sections = []
    for module in described["modules"]:
        remark = " (already lowered)" if module["lowered"] else ""
        sections.append(f"== {names.printable(module['name'])}{remark}\n\n{report.as_text(module)}")
    if not sections:
        return "No SPIR-V device code. If a library has the kernels, inspect that."
    if "obstacles" in described:
        sections.append(f"== The whole file\n\n{_verdict(described)}")
    return "\n\n".join(sections)


def _verdict(described: Report) -> str:
    if described["obstacles"]:
        return "It will not run on rusticl."
    return "It will run on rusticl" + (" under `globargs run`." if described["repairs"] else ".")
