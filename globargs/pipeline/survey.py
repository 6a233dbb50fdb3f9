"""`globargs inspect` for a whole binary: a report on each of its device modules."""

from globargs.model import managed, tables
from globargs.model.target import Obstacle
from globargs.pipeline import api, binaries, host_code, report, sycl_images
from globargs.pipeline.report import Report
from globargs.pipeline.request import Request
from globargs.support import names
from globargs.support.errors import Bug, Error

_UNLINKED = Obstacle(
    None,
    "chipStar's runtime cannot register its __managed__ variables",
    "link with `globargs wrap`",
)


def describe(data: bytes, request: Request, warnings: list[str]) -> Report:
    """The lists of all the modules joined, as for a bundle, and `modules` with each one's own."""
    modules = [_one(name, module, request, warnings) for name, module in binaries.modules(data)]
    keys = ["globals", "kernels", "packs"] + (
        ["repairs", "obstacles", "untested"] if request.target else []
    )
    joined: Report = {key: [item for module in modules for item in module[key]] for key in keys}
    if request.target:
        joined["repairs"] = list({repair["name"]: repair for repair in joined["repairs"]}.values())
        joined["flushes_floats"] = any(module["flushes_floats"] for module in modules)
        joined["validated"] = all(module["validated"] for module in modules)
        joined |= _managed_memory(data, joined, modules)
        if modules and sycl_images.SECTION.encode() in data:
            joined["repairs"].append({"name": "sycl", "summary": "lets DPC++ use the device"})
    return joined | {"modules": modules}


def _managed_memory(data: bytes, joined: Report, modules: list[Report]) -> Report:
    uses = [host_code.managed_use(elf) for _, elf in binaries.elf_files(data)]
    has_variables = any(module["managed_memory"] for module in modules)
    obstacles = joined["obstacles"]
    if has_variables and any(use.lacks_host_side for use in uses):
        obstacles = [*obstacles, report.obstacle(_UNLINKED)]
    is_used = has_variables or any(use.is_any for use in uses)
    return {"managed_memory": is_used, "obstacles": obstacles}


def _one(name: str, module: bytes, request: Request, warnings: list[str]) -> Report:
    heading = {"name": name, "lowered": tables.MANIFEST_PREFIX.encode() in module}
    try:
        result = api.run(module, request)
    except Bug:
        raise
    except Error as error:
        if not request.target:
            raise Error(f"{names.printable(name)}: {error.cause}", error.remedy) from None
        obstacle = report.obstacle(Obstacle(None, f"this module: {error.cause}", error.remedy))
        unknown = {
            "repairs": [],
            "untested": [],
            "flushes_floats": False,
            "validated": False,
            "managed_memory": False,
        }
        return heading | report.describe([]) | unknown | {"obstacles": [obstacle]}
    warnings += [f"{names.printable(name)}: {warning}" for warning in result.warnings]
    return heading | result.report


def as_text(described: Report, /) -> str:
    sections = []
    for module in described["modules"]:
        remark = " (already lowered)" if module["lowered"] else ""
        sections.append(f"== {names.printable(module['name'])}{remark}\n\n{report.as_text(module)}")
    if not sections:
        note = f"\nIt {managed.NEEDS_RUN}." if described.get("managed_memory") else ""
        return f"No SPIR-V device code. If a library has the kernels, inspect that.{note}"
    if "obstacles" in described:
        sections.append(f"== The whole file\n\n{_verdict(described)}")
    return "\n\n".join(sections)


def _verdict(described: Report) -> str:
    condition = " under `globargs run`" if described["repairs"] else ""
    conclusion = report.conclusion(described, condition)
    if report.obstacle(_UNLINKED) in described["obstacles"]:
        return f"Obstacle: {_UNLINKED.cause}; {_UNLINKED.remedy}\n{conclusion}"
    return conclusion
