"""What code that no cache has seen costs under `globargs run`, in processor time.

Run it as `ci/on radeonsi python -m benchmarks.builds`. Only radeonsi builds a kernel again for a
large work-group.
"""

import itertools
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import on_rusticl, print_rows, processor_time_of, ratio
from tests.support import drivers, tools

_salts = itertools.count(1000, 1000)


def fresh(*command):
    return processor_time_of(lambda: subprocess.run([*command, str(next(_salts))], check=True))


def measure():
    """Rows of (measure, ratio, target)."""
    with tempfile.TemporaryDirectory() as name:
        os.environ |= {"XDG_CACHE_HOME": name, "MESA_SHADER_CACHE_DIR": name}
        host, source = Path(name, "builds"), Path(__file__).with_suffix(".c")
        tools.run("cc", "-I", drivers.CHECKOUT / "tests/layer", source, "-o", host, "-lOpenCL")
        bare = on_rusticl(host)
        ours = [sys.executable, "-m", "globargs", "run", *bare]
        # The first start compiles the layer, which happens once for each installation.
        fresh(*ours, "sources")()
        sources = ratio(fresh(*ours, "sources"), fresh(*bare, "sources"), 0)
        blocks = ratio(fresh(*ours, "1024"), fresh(*ours, "256"), 0)
    return [
        ("60 new one-line sources, to the bare driver", sources, 3),
        ("First launches of 100 kernels at 1,024 threads, to 256", blocks, 2.5),
    ]


if __name__ == "__main__":
    print_rows(measure())
