"""`globargs doctor --test`: a few hundred checks on each of rusticl's devices."""

import re
import time
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import pyopencl as cl

from globargs._version import VERSION
from globargs.checks import cases, repairs, selection, sweep
from globargs.checks.device import Device
from globargs.pipeline.report import table
from globargs.support.errors import Error
from globargs.support.names import printable

Report = dict[str, Any]
_SEED = 0
_REPAIRS = "repairs"
_MOST_LISTED = 20


def test(pattern: str, say: Callable[[str], None]) -> Report:
    """Runs the checks that have `pattern` in their name or their group's."""
    try:
        search = re.compile(pattern).search
    except re.error as error:
        raise Error(f"--test: {pattern!r} is no regular expression: {error}") from None
    chosen = {
        family: [each for each in selection.quick(family, _SEED) if search(f"{family} {each.name}")]
        for family in cases.FAMILIES
    }
    files = [name for name in repairs.names() if search(f"{_REPAIRS} {name}")]
    if not files and not any(chosen.values()):
        raise Error(f"--test: no check has {pattern!r} in its name", "leave the pattern out")
    devices: list[Report] = []
    for place, found in _devices():
        say(f"testing {printable(found.name)}")
        start = time.monotonic()
        with Device(*place) as device:
            groups = {_REPAIRS: repairs.run(device, files)}
            groups |= {family: sweep.run(device, own, _SEED) for family, own in chosen.items()}
            checks: list[Report] = [
                {"group": name, **each._asdict()} for name in groups for each in groups[name]
            ]
        about = {"name": found.name, "driver": f"rusticl {found.driver_version}"}
        devices.append({**about, "seconds": round(time.monotonic() - start), "checks": checks})
    if not devices:
        raise Error("rusticl has no device to test", "`globargs doctor` says how to get one")
    # Each of these checks should run, so a refusal is a failure too.
    passed = all(c["status"] in ("right", "skipped") for each in devices for c in each["checks"])
    return {"version": VERSION, "passed": passed, "devices": devices}


def _devices() -> Iterator[tuple[tuple[int, int], cl.Device]]:
    """globargs repairs nothing for other drivers, so the checks would say nothing about it."""
    try:
        for number, platform in enumerate(cl.get_platforms()):
            if platform.name == "rusticl":
                yield from (((number, n), each) for n, each in enumerate(platform.get_devices()))
    except cl.LogicError:
        return


def as_text(report: Report) -> str:
    return "\n\n".join([f"globargs {report['version']}", *map(_section, report["devices"])])


def _section(device: Report) -> str:
    checks = device["checks"]
    others = [check for check in checks if check["status"] != "right"]
    totals, missed = (Counter(check["group"] for check in each) for each in (checks, others))
    rows = ((group, total - missed[group], missed[group]) for group, total in totals.items())
    lines = [printable(f"{c['status']}: {c['name']}: {c['detail']}") for c in others[:_MOST_LISTED]]
    if len(others) > _MOST_LISTED:
        lines.append(f"and {len(others) - _MOST_LISTED} more, which --json lists")
    return "\n".join(
        [
            printable(f"{device['name']} ({device['driver']})"),
            table(("Checks", "Right", "Not right"), rows),
            *lines,
            f"{len(checks) - len(others)} of {len(checks)} are right ({device['seconds']} s).",
        ]
    )
