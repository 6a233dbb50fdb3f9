"""Describing an outcome: as JSON data, as warnings and as a table."""

from collections.abc import Iterable, Sequence
from typing import Any

from globargs.model import managed, reasons
from globargs.model.facts import Global, Reason
from globargs.model.target import Obstacle
from globargs.pipeline.request import Product
from globargs.plan.planner import Outcome
from globargs.support import names

Report = dict[str, Any]
_MOST_LISTED = 8


def describe(products: Sequence[Product]) -> Report:
    """One report for a module, or for all the modules of a bundle. See docs/lower.md."""
    outcomes = [product.outcome for product in products if product.outcome]
    described: Report = {
        "globals": [entry for outcome in outcomes for entry in _globals(outcome)],
        "kernels": [
            {"name": name, "demangled": names.demangle(name), "implicit_args": list(arguments)}
            for outcome in outcomes
            for name, arguments in sorted(outcome.arguments.items())
        ],
        "packs": [o.manifest.pack._asdict() for o in outcomes if o.manifest.pack],
    }
    if any(product.target for product in products):
        repairs = dict.fromkeys(repair for product in products for repair in product.repairs)
        described["repairs"] = [repair._asdict() for repair in repairs]
        described["obstacles"] = [obstacle(o) for product in products for o in product.obstacles]
        described["validated"] = all(product.is_validated for product in products)
        described["untested"] = [each for product in products for each in _untested(product)]
        described["flushes_floats"] = any(map(_has_floats, products))
        names_of_globals = {entry["name"] for entry in described["globals"]}
        described["managed_memory"] = bool(managed.pointers(names_of_globals))
    return described


def _has_floats(product: Product) -> bool:
    from globargs.spirv.binary import op

    types = product.index.each(op.TypeFloat) if product.module.is_spirv else []
    return any(each.width == 32 for each in types)


def _untested(product: Product) -> list[Report]:
    from globargs.spirv.analysis import evidence

    found = evidence.untested(product.spirv.symbols) if product.module.is_spirv else []
    return [
        {"construct": construct, "function": name, "demangled": name and names.demangle(name)}
        for construct, name in found
    ]


def obstacle(found: Obstacle) -> Report:
    function, cause, remedy, _ = found
    demangled = function and names.demangle(function)
    return {"function": function, "demangled": demangled, "cause": cause, "remedy": remedy}


def _globals(outcome: Outcome) -> list[Report]:
    entries = {}
    for name, variable in outcome.manifest.globals.items():
        block, offset = outcome.manifest.home(name)
        entries[name] = _entry(variable, "converted", None)
        if block != name:
            entries[name] |= {"pack": block, "offset": offset}
    for status, group in ("kept", outcome.kept), ("removed", outcome.removed):
        for name, reason in group.items():
            variable = outcome.facts.globals.get(name) or outcome.manifest.globals[name]
            entries[name] = _entry(variable, status, reason)
    return [entries[name] for name in sorted(entries)]


def _entry(variable: Global, status: str, reason: Reason | None) -> Report:
    return {
        "name": variable.name,
        "demangled": names.demangle(variable.name),
        "size": variable.size,
        "align": variable.align,
        "status": status,
        "reason": reasons.explain(reason) if reason else None,
        "remedy": (reason.remedy or None) if reason else None,
        "pack": None,
        "offset": None,
        "relocations": [relocation._asdict() for relocation in variable.image.relocations],
    }


def stays(name: str, reason: Reason, others: Sequence[str] = ()) -> str:
    listed = [*map(names.show, others[:_MOST_LISTED])]
    if len(others) > _MOST_LISTED:
        listed.append(f"{len(others) - _MOST_LISTED} more")
    also = f" (also staying: {', '.join(listed)})" if others else ""
    return f"{names.show(name)} stays program-scope because {reasons.explain(reason)}{also}"


def warnings(product: Product) -> list[str]:
    """With a target, a global that stays is an obstacle and no mere warning."""
    outcome = product.outcome
    kept = outcome.kept.items() if outcome and not product.target else ()
    notes = [*(outcome.notes if outcome else ()), *product.warnings]
    return [*(f"{stays(name, reason)}; {reason.remedy}" for name, reason in kept), *notes]


def changes(report: Report) -> list[str]:
    """A line for each kernel that takes globals, and for each other repair."""
    lines = [
        f"{names.show(kernel['name'])} now takes "
        + ", ".join(map(names.show, kernel["implicit_args"]))
        for kernel in report["kernels"]
        if kernel["implicit_args"]
    ] or ["no kernel needs a global"]
    return lines + [f"{r['name']}: {r['summary']}" for r in report.get("repairs", ())]


def as_text(report: Report, /) -> str:
    sections = [
        table(
            ("Global", "Size", "Align", "Status", "Detail"),
            (
                (g["demangled"], g["size"], g["align"], g["status"], _detail(g))
                for g in report["globals"]
            ),
        )
        if report["globals"]
        else "No globals.",
        table(
            ("Kernel", "Implicit arguments"),
            (
                (k["demangled"], ", ".join(map(names.demangle, k["implicit_args"])) or "none")
                for k in report["kernels"]
            ),
        )
        if report["kernels"]
        else "No kernels.",
    ]
    if report["packs"]:
        rows = (pack.values() for pack in report["packs"])
        sections.append(table(("Pack", "Size", "Align"), rows))
    if "obstacles" in report:
        sections += _verdict(report)
    return "\n\n".join(sections)


def _verdict(report: Report) -> list[str]:
    repairs = [repair.values() for repair in report["repairs"]]
    obstacles = [f"Obstacle: {o['cause']}; {o['remedy']}" for o in report["obstacles"]]
    obstacles = obstacles or [
        names.printable(f"Not tested: {each['construct']}")
        + (f", in {names.show(each['function'])}" if each["function"] else "")
        for each in report["untested"]
    ]
    if report["flushes_floats"] and not report["obstacles"]:
        obstacles.insert(0, "rusticl flushes subnormal floats, those below 1.2e-38, to zero.")
    return [
        table(("Repair", "What it does"), repairs) if repairs else "No repairs.",
        "\n".join([*obstacles, conclusion(report, " once it is repaired" if repairs else "")]),
    ]


def conclusion(report: Report, condition: str) -> str:
    if report["obstacles"]:
        return "It will not run on rusticl."
    if not report["validated"]:
        condition += ", if it is valid SPIR-V, which was not checked"
    note = f"It {managed.NEEDS_RUN}.\n" if report["managed_memory"] else ""
    subject = "globargs cannot tell whether it" if report["untested"] else "It"
    return f"{note}{subject} will run on rusticl{condition}."


def _detail(entry: Report) -> str:
    parts = [entry["reason"], entry["remedy"]]
    if entry["pack"]:
        parts.append(f"at offset {entry['offset']} of {entry['pack']}")
    if entry["status"] == "converted" and (count := len(entry["relocations"])):
        parts.append(f"holds {count} {'address' if count == 1 else 'addresses'}")
    return "; ".join(part for part in parts if part)


def table(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    """Left-aligned columns. One very long cell does not widen its whole column."""
    cells = [list(header), *([names.printable(str(cell)) for cell in row] for row in rows)]
    widths = [min(max(map(len, column)), 48) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
