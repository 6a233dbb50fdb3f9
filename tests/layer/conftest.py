"""Starting programs under `globargs run`, each test with a program cache of its own."""

import os
import pickle
import shutil
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

from globargs.model import manifest, tables
from globargs.spirv.binary import op
from globargs.spirv.binary.editor import Editor, string
from globargs.spirv.binary.index import Index
from tests.support import drivers, tools

HERE = Path(__file__).parent
STRICT = ("-Wall", "-Wextra", "-Werror")
SANITIZED = ("-g", "-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all")


def compile_c(name, *flags):
    command = ("cc", *STRICT, "-I", HERE, "-Wl,--no-as-needed", *flags, "-x", "c")
    code = tools.convert((HERE / name).read_text(), *command)
    path = tools.cache_folder() / f"{Path(name).name}-{os.getpid()}"
    if not path.exists():
        path.write_bytes(code)
        path.chmod(0o700)
    return path


def withheld(module):
    """It seems to have a large manifest, so the layer keeps it from the driver."""
    pieces = manifest.in_names({f"{tables.MANIFEST_PREFIX}0": bytes(100)})
    editor = Editor(Index(module))
    editor.add(op.SourceExtension, *string(max(pieces)))
    return editor.finish()


class Layer:
    def __init__(self, folder, driver):
        self.folder = folder
        self.driver = driver
        self.cache = folder / "cache" / "globargs"
        self.cache.mkdir(mode=0o700, parents=True)
        libraries = tools.cache_folder() / "layer"
        libraries.mkdir(mode=0o700, exist_ok=True)
        (self.cache / "layer").symlink_to(libraries)
        self.variables = {
            "XDG_CACHE_HOME": self.cache.parent,
            "MESA_SHADER_CACHE_DIR": tools.cache_folder() / "mesa",
            "POCL_CACHE_DIR": tools.cache_folder() / "pocl",
            "PYOPENCL_NO_CACHE": 1,
            "CFLAGS": " ".join(STRICT),
        }

    def environment(self, **variables):
        merged = os.environ | self.variables | variables
        return {name: str(value) for name, value in merged.items() if value is not None}

    def run(self, *command, stdin=b"", cwd=None, **variables):
        return tools.cli("run", *command, stdin=stdin, cwd=cwd, env=self.environment(**variables))

    def spy(self, hides=""):
        self.variables["OPENCL_LAYERS"] = compile_c("spy.c", "-shared", "-fPIC")
        self.variables["SPY_HIDES"] = hides

    def entries(self):
        return sorted((self.cache / "programs").glob("*"))

    def hide_tools(self, *prefixes):
        """Gives the layer a PATH without these programs."""
        self.variables["PATH"] = tools.path_without(*prefixes)

    def c_command(self, *scenarios, flags=(), form=bytes):
        source = HERE / "counter.cl"
        module = self.folder / "counter.spv"
        module.write_bytes(form(tools.translate(tools.compile_opencl(source.read_text(), *flags))))
        return [compile_c("host.c", *SANITIZED, "-pthread", "-lOpenCL"), module, source, *scenarios]

    def c(self, *scenarios, flags=(), form=bytes, **options):
        return self.sanitized(*self.c_command(*scenarios, flags=flags, form=form), **options)

    def sanitized(self, *command, launcher=None, succeeds=True, cwd=None, **variables):
        """Runs it and the layer under AddressSanitizer. Gives the lines printed, as words."""
        done = self.run(
            *(launcher or drivers.on(self.driver)),
            *command,
            cwd=cwd,
            CFLAGS=" ".join(STRICT + SANITIZED),
            # Up to GCC 13, the leak check can misread the size of thread-local storage, and crash.
            ASAN_OPTIONS="verify_asan_link_order=0:intercept_tls_get_addr=0",
            LSAN_OPTIONS=f"suppressions='{HERE / 'leaks.txt'}'",
            **variables,
        )
        assert (done.returncode == 0) == succeeds, done.stderr
        return [line.split() for line in done.stdout.decode().splitlines()] if succeeds else done

    def python(self, *jobs, under_layer=True, before=(), **variables):
        """Runs host.py. A job is the keywords of its `job`, or just the code."""
        destination = self.folder / f"report-{threading.get_ident()}"
        jobs = [job if isinstance(job, dict) else {"code": job} for job in jobs]
        command = [*before, sys.executable, HERE / "host.py"]
        stdin = pickle.dumps((jobs, str(destination)))
        if under_layer:
            done = self.run(*command, stdin=stdin, **variables)
        else:
            environment = self.environment(**variables)
            done = subprocess.run(command, input=stdin, env=environment, capture_output=True)
        assert done.returncode == 0, done.stderr
        report = SimpleNamespace(**pickle.loads(destination.read_bytes()))
        report.values = [result.get("values") or result["log"] for result in report.results]
        report.printed = [line.split() for line in done.stdout.decode().splitlines()]
        report.errors = done.stderr if under_layer else done.stderr.decode()
        return report

    def without_python(self):
        """A launcher under which any cache miss fails the build."""
        return [shutil.which("env"), f"GLOBARGS_LAYER_PYTHON={self.folder / 'absent'}"]


@pytest.fixture
def layer(tmp_path):
    return Layer(tmp_path, drivers.current())
