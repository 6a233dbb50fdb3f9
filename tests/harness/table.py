"""Shows outcomes as one table for each driver."""

from collections import Counter, defaultdict

from tests.harness.cells import COLUMNS

_SHOWN = {"WRONG": "WRONG", "ok": "ok", "refused": "refused", "excluded": "n/a"}


def _summary(statuses):
    """The most telling status among a cell's builds, and how many have it."""
    for status, word in _SHOWN.items():
        if count := statuses.count(status):
            return word if len(statuses) == 1 else f"{word} {count}"
    return "-"


def _print_table(title, outcomes):
    groups = defaultdict(list)
    for cell, outcome in outcomes.items():
        groups[cell.program, cell.column].append(outcome.status)
    programs = dict.fromkeys(program for program, _ in groups)
    present = {column for _, column in groups}
    columns = [column for column in COLUMNS if column in present]
    rows = [
        [title, *(column.route for column in columns)],
        ["", *(column.mode for column in columns)],
        *([name, *(_summary(groups[name, column]) for column in columns)] for name in programs),
    ]
    widths = [max(map(len, texts)) for texts in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
    print()


def print_tables(outcomes):
    for driver in dict.fromkeys(cell.driver for cell in outcomes):
        _print_table(driver, {c: outcome for c, outcome in outcomes.items() if c.driver == driver})
    reasons = defaultdict(dict)
    for cell, outcome in outcomes.items():
        if outcome.status == "excluded":
            reasons[outcome.detail][cell.program] = None
    for reason, programs in reasons.items():
        print(f"n/a: {reason}: {', '.join(programs)}")


def print_verdict(outcomes):
    """Lists the wrong cells and the totals, and returns the exit status."""
    for cell, outcome in outcomes.items():
        if outcome.status == "WRONG":
            print(f"WRONG {cell}: {outcome.detail}")
    totals = Counter(outcome.status for outcome in outcomes.values())
    counts = ", ".join(f"{totals[status]} {word}" for status, word in _SHOWN.items())
    print(f"{len({cell.program for cell in outcomes})} programs, {len(outcomes)} cells: {counts}")
    return int(bool(totals["WRONG"]) or not (totals["ok"] or totals["refused"]))
