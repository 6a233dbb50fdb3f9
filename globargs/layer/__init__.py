"""`globargs run`: an OpenCL loader layer that repairs each program for its driver.

`c/` is the layer, and `helper/` is the process that it asks about a program it has not seen.
Nothing here imports pyopencl or numpy.
"""

# `signal` only wraps this in enums, which would add a sixth to the time that `run` takes.
import _signal as signal  # type: ignore[import-not-found]
import os
import sys

from globargs._version import VERSION
from globargs.layer import folders, library, seal
from globargs.model import sizes
from globargs.support.errors import Error

PREFIX = "GLOBARGS_LAYER_"
FOR_OTHERS = ("SYCL_DEVICE_ALLOWLIST", "R600_DEBUG")
"""The variables of other software that `environment` sets."""
# radeonsi gives freed SVM to a smaller allocation, and maps all of it, over the neighbour. Its
# allocator stops that if R600_DEBUG holds "check_vm". The slow checks want that as a whole word.
_EXACT_SIZES = "exact_sizes_as_in_check_vm"
_HELPER_NEEDS = ("LD_LIBRARY_PATH", "TMPDIR")
_HERE = os.path.dirname(os.path.abspath(__file__))


def run(argv: list[str]) -> None:
    """Becomes the program, so that its exit status and its signals are its own."""
    if not argv or not argv[0]:
        raise Error("no program was named", "write `globargs run PROGRAM [ARGUMENT...]`")
    variables = environment()
    if _python_changed_locale():
        del variables["LC_CTYPE"]
    # Python ignores these two, and the program would inherit that.
    handlers = {n: signal.signal(n, signal.SIG_DFL) for n in (signal.SIGPIPE, signal.SIGXFSZ)}
    try:
        os.execvpe(argv[0], list(argv), variables)
    except OSError as error:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        is_here = os.sep not in argv[0] and os.path.isfile(argv[0])
        remedy = f"write ./{argv[0]}" if is_here else "name a program that can be executed"
        raise Error(f"cannot start {argv[0]}: {error.strerror}", remedy) from None


def _python_changed_locale() -> bool:
    """In the C locale, Python sets LC_CTYPE for itself and its children."""
    try:
        with open("/proc/self/environ", "rb") as file:
            original = file.read()
    except OSError:
        return False
    return "LC_CTYPE" in os.environ and b"\0LC_CTYPE=" not in b"\0" + original


def environment() -> dict[str, str]:
    """This process's variables, and those that put a program under the layer."""
    path = library.loadable()
    layers = os.environ.get("OPENCL_LAYERS", "").split(os.pathsep)
    others = [layer for layer in layers if layer and not library.is_ours(layer)]
    chosen = sizes.chosen()
    settings = {
        "PYTHON": sys.executable,
        "SCRIPT": os.path.join(_HERE, "helper", "main.py"),
        "CACHE": folders.cache("programs"),
        "IDENTITY": f"{_identity()}-{chosen.stack}-{chosen.heap}",
        f"HELPER_{sizes.STACK.variable}": str(chosen.stack),
        f"HELPER_{sizes.HEAP.variable}": str(chosen.heap),
    }
    # These are all that the helper gets, whatever the program does to its own environment.
    helper = {name: os.environ[name] for name in _HELPER_NEEDS if name in os.environ}
    helper["PATH"] = os.pathsep.join(map(os.path.abspath, os.get_exec_path()))
    settings |= {f"HELPER_{name}": value for name, value in helper.items()}
    variables = {name: value for name, value in os.environ.items() if not name.startswith(PREFIX)}
    variables |= {PREFIX + name: value for name, value in settings.items()}
    variables.setdefault("SYCL_DEVICE_ALLOWLIST", "")  # DPC++'s own admits only Intel's devices.
    if _EXACT_SIZES not in (options := variables.get("R600_DEBUG", "")):
        variables["R600_DEBUG"] = f"{options},{_EXACT_SIZES}".lstrip(",")
    # The last layer is the nearest to the program, so the others see what the driver sees.
    return variables | {"OPENCL_LAYERS": os.pathsep.join([*others, path])}


def status() -> str:
    """What `doctor` says."""
    import shutil

    try:
        library.loadable()
    except Error as error:
        return f"globargs run: not available: {error}"
    if not shutil.which("spirv-link"):
        return "globargs run: ready\n  for clLinkProgram, install spirv-tools"
    return "globargs run: ready"


def _identity() -> str:
    """Changes with our version or our code, either of which could change an answer."""
    stamps, pending = [], [os.path.dirname(_HERE)]
    while pending:
        for entry in os.scandir(pending.pop()):
            if entry.name.endswith(".py"):
                stamps.append((entry.path, (status := entry.stat()).st_size, status.st_mtime_ns))
            elif entry.name != "__pycache__" and entry.is_dir():
                pending.append(entry.path)
    return f"{VERSION}-{seal.checksum(ascii(sorted(stamps)).encode()).hex()}"
