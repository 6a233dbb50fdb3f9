"""What `globargs run` adds to the start of a trivial OpenCL program.

Run it as `ci/on llvmpipe python -m benchmarks.start`.
"""

import os
import subprocess
import tempfile
from pathlib import Path

from benchmarks.timing import install, on_rusticl, print_rows, process, processor_time_of, ratio
from tests.support import tools


def cold_starts(command, count, folder):
    """Processes that start at once, on an empty cache."""

    def run():
        with tempfile.TemporaryDirectory(dir=folder) as cache:
            variables = {**os.environ, "XDG_CACHE_HOME": cache, "XDG_RUNTIME_DIR": cache}
            for started in [subprocess.Popen(command, env=variables) for _ in range(count)]:
                assert started.wait() == 0

    return run


def measure():
    """Rows of (measure, ratio, target)."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        script, host, source = install(folder), folder / "start", folder / "k.cl"
        # The driver's own cache stays warm when ours is emptied.
        os.environ |= {"XDG_CACHE_HOME": name, "MESA_SHADER_CACHE_DIR": name}
        tools.run("cc", "-O2", Path(__file__).with_suffix(".c"), "-o", host, "-lOpenCL")
        source.write_text("kernel void k(global int *out) { *out = 1; }")
        bare = [*on_rusticl(host), source, ""]
        ours = [script, "run", *bare]
        eight, one = (processor_time_of(cold_starts(ours, count, folder)) for count in (8, 1))
        return [
            ("Warm start, to the bare program", ratio(process(*ours), process(*bare), 5), 1.4),
            ("Eight on a cold cache, to one", ratio(eight, one, 0), 3),
        ]


if __name__ == "__main__":
    print_rows(measure())
