"""Linking units with spirv-link, and doing for it what it cannot.

It matches no variables whose types differ, as with `extern int table[];`, and refuses a function
that two units define, as each does with an `inline` one from a header.
"""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from globargs.model import tables
from globargs.plan import policy
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.editor import Editor, instruction, string
from globargs.spirv.binary.enums import Decoration, Linkage, Mode
from globargs.spirv.binary.index import Index
from globargs.support import tools
from globargs.support.errors import Error
from globargs.support.names import show

# An unused import is harmless, and the check names any that a kernel needs.
_WANTED_FLAGS = ("--allow-partial-linkage", "--allow-pointer-mismatch", "--use-highest-version")


def link(units: Sequence[bytes]) -> bytes:
    indexes = list(map(Index, units))
    with_kernels = [index for index in indexes if index.has(op.EntryPoint)]
    if len(units) == 1 or (len(with_kernels) == 1 and not with_kernels[0].imports):
        return units[indexes.index(with_kernels[0]) if with_kernels else 0]
    owners: dict[str, int] = {}
    for number, index in enumerate(indexes):
        for target in index.decorated(Decoration.LINKAGE):
            if index.linkage(target) != Linkage.IMPORT:
                owners.setdefault(index.symbol(target), number)

    linker = tools.require("spirv-link", "spirv-tools")
    usage = tools.run([linker, "--help"])[0].decode("utf-8", "replace")
    flags = ["--create-library", *(flag for flag in _WANTED_FLAGS if flag in usage)]
    with tempfile.TemporaryDirectory(prefix="globargs-") as folder:
        paths = [Path(folder, f"unit-{number}") for number in range(len(units))]
        for number, index in enumerate(indexes):
            paths[number].write_bytes(_prepared(index, number, owners))
        linked = Path(folder, "linked")
        try:
            tools.run([linker, *flags, *map(str, paths), "-o", str(linked)])
        except tools.ToolFailure as failure:
            raise Error(
                f"the units cannot be linked: {failure}", "check what each declares"
            ) from None
        return resolve_aliases(linked.read_bytes())


def _prepared(index: Index, number: int, owners: dict[str, int]) -> bytes:
    editor = Editor(index)
    for target, at in index.decorated(Decoration.LINKAGE).items():
        name, linkage = index.symbol(target), index.linkage(target)
        is_variable = target in index.declared
        if owners.get(name, number) == number or (linkage == Linkage.IMPORT and not is_variable):
            continue
        editor.remove(at)
        if is_variable and not policy.is_bookkeeping(name):
            # llvm-spirv exports a template's variable like any other, so its name has to tell.
            if linkage == Linkage.EXPORT and not name.startswith("_Z"):
                raise Error(f"two units define {show(name)}", "declare it extern in all but one")
            editor.export(target, f"{tables.ALIAS_PREFIX}{number}.{name}")
    for entry in index.each(op.EntryPoint):
        if entry.name == tables.CONSTRUCTOR:
            # The `constructors` pass joins these again, in the order of the units.
            renamed = (entry.function, *string(f"{entry.name}.{number}"), *entry.interface)
            editor.replace(entry.at, instruction(op.EntryPoint, entry.execution_model, *renamed))
            editor.add(op.ExecutionMode, entry.function, Mode.INITIALIZER)
    return editor.finish()


def resolve_aliases(module: bytes) -> bytes:
    """Makes each variable that only stands for another a cast of that one."""
    index = Index(module)
    editor = Editor(index)
    names = {v: index.symbol(v) for v in index.by_id(index.declarations(*groups.VARIABLES))}
    linked = index.decorated(Decoration.LINKAGE)
    # An exported variable wins over a static one of the same name.
    by_name = {names[variable]: variable for variable in sorted(names, key=linked.__contains__)}
    real = {
        variable: by_name[name.partition(".")[2]]
        for variable, name in names.items()
        if name.startswith(tables.ALIAS_PREFIX)
    }
    for alias, variable in real.items():
        at = index.declared[alias]
        cast = instruction(op.SpecConstantOp, index.type_at(at), alias, op.Bitcast, variable)
        editor.replace(at, cast)
        editor.forgotten.add(alias)
    for entry in index.each(op.EntryPoint):
        listed = dict.fromkeys(real.get(each, each) for each in entry.interface)
        editor.resize(entry.at, len(entry.interface), list(listed))
    return editor.finish()
