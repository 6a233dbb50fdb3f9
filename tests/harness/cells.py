"""The matrix's axes, and which of its cells a run takes."""

import itertools
import zlib
from typing import NamedTuple

DRIVERS = ("pocl", "llvmpipe", "radeonsi", "amd")
EXECUTING_RUSTICL = ("llvmpipe", "amd")


class Build(NamedTuple):
    llvm: int
    level: str
    debug: bool = False
    back_end: bool = False
    """LLVM's own back end writes the SPIR-V, and not llvm-spirv."""

    def __str__(self):
        return f"llvm{self.llvm} {self.level}{' g' * self.debug}{' llc' * self.back_end}"

    @property
    def tags(self):
        return frozenset(str(self).split())


class Column(NamedTuple):
    route: str
    """`llvm`: lower, then translate. `spirv`: translate, then lower."""
    mode: str

    def __str__(self):
        return f"{self.route} {self.mode}"


BUILDS = (
    *(Build(llvm, level) for llvm in (19, 15, 22) for level in ("O0", "O2")),
    Build(19, "O0", debug=True),
    Build(22, "O2", debug=True),
    Build(15, "O2", debug=True),
    Build(22, "O0", back_end=True),
    Build(22, "O2", back_end=True),
)

MODES = {
    "as-is": "not lowered, loaded with lower=False",
    "default": "globargs lower",
    "all": "globargs lower --all",
    "pack": "globargs lower --all --pack",
    "target": "globargs lower --target rusticl",
    "opt": "globargs lower --all, then opt -O2",
    "further": "globargs lower, then the runtime lowers the rest",
    "runtime": "the runtime lowers it",
    "layer-py": "a plain pyopencl host under globargs run",
    "layer-c": "a plain C host under globargs run",
}
LAYER_HOSTS = {"layer-py": "python", "layer-c": "c"}

COLUMNS = (
    *(Column("llvm", mode) for mode in ("default", "all", "pack", "target", "opt", "further")),
    Column("llvm", "runtime"),
    *(Column("spirv", mode) for mode in ("as-is", "default", "all", "pack", "target", "runtime")),
    *(Column("spirv", mode) for mode in LAYER_HOSTS),
)
_ON_SECOND_CHIP = (Column("llvm", "target"), Column("spirv", "runtime"))


class Cell(NamedTuple):
    program: str
    build: Build
    column: Column
    driver: str

    def __str__(self):
        return f"{self.program} [{self.build} {self.column} {self.driver}]"

    @property
    def tags(self):
        """The words by which a program's rules and the command line select this cell."""
        return self.build.tags | {*self.column, self.driver}


def _exists(program, cell):
    if cell.column.mode in LAYER_HOSTS and cell.driver not in EXECUTING_RUSTICL:
        return False
    if cell.build.back_end and cell.column.mode not in ("all", "target", "runtime"):
        return False
    if program.language == "spvasm":
        return cell.column.route == "spirv" and cell.build == BUILDS[0]
    if program.language == "ll":
        return cell.build.level == "O0" and not cell.build.debug
    return True


def every(program):
    cells = itertools.starmap(Cell, itertools.product([program.name], BUILDS, COLUMNS, DRIVERS))
    return [cell for cell in cells if _exists(program, cell)]


def for_ci(program):
    """A cut through the cross product that takes minutes and not an hour.

    `--all` runs by both routes, at -O0 and -O2, on every driver. On llvmpipe and the card it also
    runs with each other LLVM version and with debug info. Every other column runs with one build.
    The program's name picks the builds, so a column sees all of them, and a new program changes no
    other's cells. radeonsi alone, which only adds a second chip's compiler, gets two columns.
    """
    number = zlib.crc32(program.name.encode())
    cells = every(program)
    cells = [c for c in cells if c.driver != "radeonsi" or c.column in _ON_SECOND_CHIP]
    if (wanted := program.rule("only", frozenset())) is not None:
        choices = [set(words.split()) for words in wanted.split(",")]
        cells = [cell for cell in cells if not cell.build.back_end]
        return [c for c in cells if not c.build.debug and any(tags <= c.tags for tags in choices)]
    chosen = [
        cell
        for cell in cells
        if cell.column.mode == "all"
        and cell.build in (_spread(number) if cell.driver in EXECUTING_RUSTICL else BUILDS[:2])
    ]
    for column, driver in itertools.product(COLUMNS, DRIVERS):
        if column.mode != "all":
            group = [cell for cell in cells if (cell.column, cell.driver) == (column, driver)]
            group = [cell for cell in group if not cell.build.back_end]
            usable = [cell for cell in group if program.rule("excluded", cell.tags) is None]
            candidates = (
                [cell for cell in usable if cell.build in _spread(number)] or usable or group
            )
            turn = number + list(MODES).index(column.mode)
            chosen += candidates[turn % len(candidates) :][:1] if candidates else []
    back_end = BUILDS[9 + number % 2]
    return chosen + [
        cell
        for cell in cells
        if cell.build.back_end
        and (cell.build == back_end or program.language == "ll")
        and cell.column.mode == "target"
        and cell.driver in EXECUTING_RUSTICL
    ]


def _spread(number):
    return (*BUILDS[:2], BUILDS[2 + number % 2], BUILDS[5 - number % 2], BUILDS[6 + number % 3])
