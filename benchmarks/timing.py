"""Timing against a peer, and printing the ratios."""

import gc
import random
import time

from globargs.pipeline import report


def ratio(ours, peer, seconds):
    """The best time of one over the best of the other. Both return how long they took."""
    best = {ours: float("inf"), peer: float("inf")}
    order = [ours, peer]
    rounds, deadline = 0, time.monotonic() + seconds
    while rounds < 7 or time.monotonic() < deadline:
        for run in order:
            best[run] = min(best[run], run())
        # A fixed order can fall into step with the scheduler, always to the same side's cost.
        random.shuffle(order)
        rounds += 1
    return best[ours] / best[peer]


def timed(function):
    def run():
        gc.disable()
        start = time.perf_counter()
        result = function()
        seconds = time.perf_counter() - start
        gc.enable()
        del result
        return seconds

    return run


def print_rows(rows):
    cells = [
        (name, f"{found:.2f}", target, "" if found <= target else "missed")
        for name, found, target in rows
    ]
    print(report.table(("Measure", "Ratio", "Target", ""), cells))
