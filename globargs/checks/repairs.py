"""A check for each repair: the small kernel that tests its pass, with the values that it states.

In a checkout, `repair_files` and `includes` are links to those tests. A wheel holds copies.
"""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from globargs.checks import sweep
from globargs.checks.assembler import assemble
from globargs.checks.device import Device, Job

_HERE = Path(__file__).parent


def names() -> list[str]:
    """Those that need chipStar's runtime are left out."""
    paths = sorted(_HERE.glob("repair_files/*.spvasm"))
    return [path.stem for path in paths if not _says(path.read_text(), "ABI")]


def _says(text: str, directive: str) -> str:
    found = re.search(rf"^; {directive}: (.*)$", text, re.MULTILINE)
    return found[1] if found else ""


def job(name: str) -> tuple[Job, list[int]]:
    """With the integers that it must leave in its buffer."""
    text = (_HERE / "repair_files" / f"{name}.spvasm").read_text()
    text = re.sub(r"; INCLUDE: (\w+)", lambda m: (_HERE / f"includes/{m[1]}.inc").read_text(), text)
    wanted = [*map(int, _says(text, "RUN").split())]
    module = assemble(text, int((_says(text, "VERSION") or "1.2")[2:]))
    block = (int(_says(text, "ITEMS") or 1),)
    return Job(module, bytes(4 * len(wanted)), block, block), wanted


def run(device: Device, chosen: list[str]) -> Iterator[sweep.Result]:
    for name in chosen:
        launch, wanted = job(name)
        reply = device.run(launch)
        found = np.frombuffer(reply.memory or b"", np.int32).tolist()
        yield sweep.judge(name, reply, "" if found == wanted else f"{found} for {wanted}")
