"""A stand-in for a clang that has chipStar's pass plugin. It runs the same steps with real tools.

As `clang`, it links a device module, and finds its tools as clang does. As `opt`, it plays the
plugin. $STAND_IN_TRANSLATOR holds llvm-spirv's flags; without it, LLVM's back end is used.
"""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

FLAG = "@__chip_module_has_no_IGBAs = addrspace(1) constant i8 1\n"


def install(folder):
    """A toolchain's bin folder. The linker wrapper looks beside itself, so it is a copy."""
    folder.mkdir()
    for name in "clang", "opt":
        (folder / name).write_text(f"#!{sys.executable}\n{Path(__file__).read_text()}")
        (folder / name).chmod(0o700)
    real = Path(shutil.which("clang-22")).resolve().parent
    shutil.copy(real / "clang-linker-wrapper", folder)
    (folder / "clang-offload-bundler").symlink_to(real / "clang-offload-bundler")
    return folder


def run(tool, *arguments):
    search = os.pathsep.join([os.environ.get("COMPILER_PATH", ""), os.environ["PATH"]])
    if status := subprocess.call([shutil.which(tool, path=search), *arguments]):
        sys.exit(status)


def clang(source, output):
    lowered = f"{output}.lowered.bc"
    run(
        "opt",
        source,
        "-load-pass-plugin",
        "plugin.so",
        "-passes=hip-post-link-passes",
        "-o",
        lowered,
    )
    if (flags := os.environ.get("STAND_IN_TRANSLATOR")) is not None:
        run("llvm-spirv-22", *shlex.split(flags), lowered, "-o", output)
    else:
        triple = "spirv64v1.2-unknown-unknown"
        run(
            "clang-22",
            "-cc1",
            "-triple",
            triple,
            "-w",
            "-emit-obj",
            "-x",
            "ir",
            lowered,
            "-o",
            output,
        )
    os.unlink(lowered)


def opt(source, output):
    """The real plugin loses the initialisers of such variables, and ignores indirect calls."""
    text = subprocess.check_output(["opt-22", "-S", "-passes=globaldce", source], text=True)
    if "externally_initialized" in text:
        sys.exit("the plugin was shown a variable that the host can see")
    if "%*" in text and "...) @printf(" in text:
        sys.exit("the plugin was shown a printf whose star it would lose")
    subprocess.run(["llvm-as-22", "-o", output], input=text + FLAG, text=True, check=True)


if __name__ == "__main__":
    destination = sys.argv[sys.argv.index("-o") + 1]
    (given,) = (w for w in sys.argv[1:] if w.endswith((".bc", ".o")) and w != destination)
    {"clang": clang, "opt": opt}[Path(sys.argv[0]).name](given, destination)
