"""Runs prepared jobs in host processes, and judges them. It needs no compiler.

A host reads one command a line: `load {lower|as-is} PATH`,
`launch KERNEL WORDS ITEMS GROUP INT...`,
`read NAME`, `write NAME OFFSET HEX`, `reset` or `unload`. It answers each with a newline and then
the line `@@ ok HEX`, `@@ refused MESSAGE` or `@@ error MESSAGE`. What it wrote before that is
what the kernel printed.
"""

import contextlib
import os
import queue
import re
import struct
import subprocess
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

SECONDS_PER_JOB = 180


class Exchange(NamedTuple):
    command: str
    data: str = ""
    printed: str = ""


class Job(NamedTuple):
    host: str
    """`runtime`, or `python` or `c` for the hosts that know nothing of globargs."""
    module: str
    lower: bool
    exchanges: tuple[Exchange, ...]
    refusal: str | None = None
    """A pattern for the message with which a step has to fail, or loading if there is none."""
    executes: bool = True


class Outcome(NamedTuple):
    status: str
    """`ok`, `refused` or `excluded`, each as the program asks, or else `WRONG`."""
    detail: str = ""


class HostDied(Exception):
    pass


class Host:
    """One process, which serves many jobs because starting a driver is slow."""

    def __init__(self, command, folder):
        self.modules_run = []
        self._errors = tempfile.TemporaryFile("a+b")  # noqa: SIM115
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            encoding="utf-8",
            errors="replace",
            # Caches from an earlier run could stand in for code that has changed since.
            env={**os.environ, "XDG_CACHE_HOME": str(folder / "caches")},
        )

    def ask(self, command):
        """The status and the rest of the answer, and what was printed before it."""
        with contextlib.suppress(BrokenPipeError):
            print(command, file=self._process.stdin, flush=True)
        printed = ""
        for line in self._process.stdout:
            if line.startswith("@@ "):
                status, _, rest = line[3:].rstrip("\n").partition(" ")
                return status, rest, printed.removesuffix("\n")
            printed += line
        status = self._process.wait()
        self._errors.seek(0)
        last_words = self._errors.read().decode(errors="replace").strip()[-400:]
        raise HostDied(f"the process ended with {status} in '{command[:60]}': {last_words}")

    def run(self, job, folder):
        self._errors.truncate(0)
        self.modules_run.append(job.module)
        watchdog = threading.Timer(SECONDS_PER_JOB, self._process.kill)
        watchdog.start()
        try:
            outcome = _converse(self, job, folder)
            status, message, _ = self.ask("unload")
            return outcome if status == "ok" else Outcome("WRONG", f"unload: {message}")
        finally:
            watchdog.cancel()

    def close(self):
        try:
            self._process.communicate(timeout=SECONDS_PER_JOB)
        except (subprocess.TimeoutExpired, BrokenPipeError):
            self._process.kill()
        self._errors.close()


def judge_refusal(pattern, message):
    """`message` is None if nothing was refused."""
    if message is None:
        return Outcome("WRONG", f"should have been refused with '{pattern}'")
    if pattern is None:
        return Outcome("WRONG", f"refused: {message}")
    if not re.search(pattern, message):
        return Outcome("WRONG", f"refused without '{pattern}': {message}")
    return Outcome("refused", message)


def _difference(found, expected):
    found, expected = bytes.fromhex(found), bytes.fromhex(expected)
    if len(found) != len(expected):
        return f"{len(found)} bytes, not {len(expected)}"
    word = next(at for at in range(len(found)) if found[at] != expected[at]) // 8
    values = (data[8 * word : 8 * word + 8].ljust(8, b"\0") for data in (found, expected))
    return "word {} is {}, not {}".format(word, *struct.unpack("<2q", b"".join(values)))


def _converse(host, job, folder):
    status, message, _ = host.ask(f"load {'lower' if job.lower else 'as-is'} {folder / job.module}")
    if status == "error":
        return Outcome("WRONG", f"load: {message}")
    if status == "refused":
        return judge_refusal(None if job.exchanges else job.refusal, message)
    for number, (command, expected, expected_text) in enumerate(job.exchanges, 1):
        status, found, text = host.ask(command)
        if status == "refused":
            return judge_refusal(job.refusal, found)
        if status != "ok":
            fault = found
        elif job.executes and found != expected:
            fault = _difference(found, expected)
        elif job.executes and text != expected_text:
            fault = f"printed {text!r}, not {expected_text!r}"
        else:
            continue
        return Outcome("WRONG", f"step {number}, {command[:60]}: {fault}")
    return Outcome("ok") if job.refusal is None else judge_refusal(job.refusal, None)


def _run_alone(command, job, folder):
    with contextlib.closing(Host(command, folder)) as host:
        try:
            return host.run(job, folder)
        except HostDied as death:
            return Outcome("WRONG", str(death))


def _serve(command, waiting, outcomes, folder):
    host = None
    while (job := waiting.get()) is not None:
        host = host or Host(command, folder)
        try:
            outcomes[job] = host.run(job, folder)
        except HostDied as death:
            earlier = host.modules_run[:-1]
            host.close()
            host = None
            # An earlier job may have done the damage. Only a fresh process can tell.
            outcome = _run_alone(command, job, folder) if earlier else Outcome("WRONG", str(death))
            if outcome.status != "WRONG":
                outcome = Outcome("WRONG", f"passes alone, but after {earlier[-3:]} {death}")
            outcomes[job] = outcome
    if host:
        host.close()


def run(command, jobs, folder, processes):
    """By job, its outcome on hosts started by `command`. Equal jobs run once."""
    waiting, outcomes = queue.SimpleQueue(), {}
    for job in [*dict.fromkeys(jobs), *[None] * processes]:
        waiting.put(job)
    with ThreadPoolExecutor(processes) as pool:
        servers = [
            pool.submit(_serve, command, waiting, outcomes, folder) for _ in range(processes)
        ]
    for server in servers:
        server.result()
    return outcomes
