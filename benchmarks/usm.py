"""What managed memory costs on the simulated card: bytes moved, and processor time.

Run it as `ci/on amd python -m benchmarks.usm`. The kernel is nearly empty, so that it hides none of
the cost. The times include the card's own.
"""

import statistics
import tempfile
from pathlib import Path

from benchmarks.timing import print_rows
from tests.layer.conftest import HERE, Layer
from tests.layer.test_usm import bytes_moved
from tests.support import drivers, tools

ROUNDS = 7
SIZE = 64 << 20


def measure():
    """Rows of (measure, ratio, target)."""
    with tempfile.TemporaryDirectory() as name:
        layer, host = Layer(Path(name), drivers.current()), Path(name, "usm")
        headers = "-I", HERE, "-I", HERE / "usm"
        tools.run("cc", "-O2", *headers, Path(__file__).with_suffix(".c"), "-o", host, "-lOpenCL")
        layer.spy()
        done = layer.run(*drivers.on(layer.driver, host, HERE / "usm/kernels.cl", ROUNDS))
    assert done.returncode == 0, done.stderr
    lines = [line.split() for line in done.stdout.decode().splitlines()]
    sent, fetched = bytes_moved(lines)

    def median(what):
        pairs = [words[2:] for words in lines if words[:2] == ["time", what]]
        return statistics.median(float(ours) / float(peer) for ours, peer in pairs)

    return [
        ("64 MB, 1,000 launches and a wait: bytes sent, to its size", sent / ROUNDS / SIZE, 1),
        ("The same: bytes fetched", fetched / ROUNDS / SIZE, 1),
        ("The same: time, to device memory and two copies", median("managed"), 1.2),
        ("Launch among 10,000 allocations, to among ten", median("allocations"), 2),
    ]


if __name__ == "__main__":
    print_rows(measure())
