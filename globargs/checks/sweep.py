"""Running cases, and giving each a result of its own."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from globargs.checks import batch
from globargs.checks.code import Case, Code
from globargs.checks.device import HANG, SKIPPED, Device, Reply

_DRIVERS_DOING = "the driver refused"
Status = Literal["right", "wrong", "warned", "refused", "skipped", "failed"]
"""`warned` is a wrong value that globargs warned of. `failed` is an error, a crash or a hang."""


class Result(NamedTuple):
    name: str
    status: Status
    detail: str = ""


def written(case: Case, seed: int) -> Code:
    code = Code(case, seed)
    with np.errstate(all="ignore"):
        case.write(code)
    return code


def run(device: Device, cases: Iterable[Case], seed: int) -> Iterator[Result]:
    codes = (written(case, seed) for case in sorted(cases, key=lambda case: case.setting))
    for together in batch.batches(codes):
        yield from _run(device, together)


def _run(device: Device, codes: Sequence[Code]) -> Iterator[Result]:
    reply = device.run(batch.job(codes))
    doubtful = []
    for code, start in zip(codes, batch.offsets(codes), strict=False):
        result = judge(code.case.name, reply, _mistake(code, start, reply))
        if result.status in ("right", "wrong") or len(codes) == 1:
            yield result
        else:
            doubtful.append(code)
    # A failure or a warning is about the whole kernel, so halve it until it is about one case.
    # Waiting for a hang at each halving would take longer than trying each case alone.
    size = 1 if reply.said.startswith(HANG) else max(len(doubtful) // 2, 1)
    for first in range(0, len(doubtful), size):
        yield from _run(device, doubtful[first : first + size])


def _mistake(code: Code, start: int, reply: Reply) -> str:
    if reply.memory is None:
        return ""
    if code.prints and reply.printed != code.prints:
        return f"printed {reply.printed!r} for {code.prints!r}"
    with np.errstate(all="ignore"):
        return code.mistake(reply.memory[start : start + len(code.memory)])


def judge(name: str, reply: Reply, mistake: str) -> Result:
    if reply.said.startswith(SKIPPED):
        return Result(name, "skipped", reply.said.removeprefix(f"{SKIPPED}: "))
    if reply.memory is None:
        is_refused = reply.said.startswith("globargs: error:") and _DRIVERS_DOING not in reply.said
        return Result(name, "refused" if is_refused else "failed", reply.said)
    if mistake and reply.said:
        return Result(name, "warned", f"{mistake}; {reply.said}")
    return Result(name, "wrong" if mistake else "right", mistake)
