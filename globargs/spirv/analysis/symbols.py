"""A module's variables and functions: their names, and who refers to whom."""

import binascii
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from globargs.model import manifest, tables
from globargs.model.image import read
from globargs.spirv.analysis.constants import Evaluator
from globargs.spirv.analysis.types import Unsupported
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.enums import Decoration, Space
from globargs.spirv.binary.index import BUILT_IN, Index, Mention, View, malformed
from globargs.spirv.binary.outline import Outline
from globargs.spirv.binary.search import reachable
from globargs.support.errors import Error
from globargs.support.names import show

_MAX_TABLE_BYTES = 1 << 24
_COMPOUND = (*groups.COMPOSITES, op.SpecConstantOp, op.ConstantFunctionPointerINTEL)


class Variable(NamedTuple):
    at: int
    space: int
    type: int
    """Of what it holds."""
    initializer: int
    """0 if it has none."""


class Symbols(Outline):
    def __init__(self, index: Index) -> None:
        super().__init__(index)
        self.evaluator = Evaluator(index)
        self.types = self.evaluator.types
        self.variables: dict[int, Variable] = {}
        """Those in global or constant space, in order, without built-ins and tables."""
        self.tables: dict[int, Variable] = {}
        for each in index.views(index.declarations(*groups.VARIABLES)):
            self._add_variable(each)

    def _add_variable(self, each: View) -> None:
        index, result, space = self.index, each.id, each.storage_class
        name = index.symbol(result)
        # For OpenCL C, clang leaves lists such as `llvm.used` in private space.
        is_ours = space in (Space.GLOBAL, Space.CONSTANT)
        if not is_ours and not name.startswith("llvm."):
            return
        if result in index.decorated(Decoration.BUILT_IN) or name.startswith(BUILT_IN):
            return
        if is_ours and self.types.pointers.get(each.type, (None,))[0] != space:
            raise malformed("a variable's type is not a pointer to its storage class", each.at)
        variable = Variable(each.at, space, self.types.held(each), each.initializer)
        (self.tables if tables.is_table(name) else self.variables)[result] = variable

    @cached_property
    def table_names(self) -> dict[int, str]:
        whole = {result: self.index.symbol(result) for result in self.tables}
        return {
            result: name.partition(tables.IN_NAME)[0]
            if name.startswith(tables.MANIFEST_PREFIX)
            else name
            for result, name in whole.items()
        }

    @cached_property
    def table_contents(self) -> dict[str, bytes]:
        contents = {}
        for result, table in self.tables.items():
            name = self.table_names[result]
            try:
                size = self.types.layout(table.type).size
                if size > _MAX_TABLE_BYTES or name in contents:
                    raise Unsupported("no table")
                if encoded := self.index.symbol(result)[len(name) + len(tables.IN_NAME) :]:
                    contents[name] = binascii.a2b_base64(encoded)
                else:
                    contents[name] = read(self.evaluator.image(table.initializer, {}), 0, size)
            except (Unsupported, ValueError):
                raise Error(
                    f"{show(name)} has the name of a table, but is not one array of bytes",
                    "rename it if it is your own variable, or else link first and then lower",
                ) from None
        return contents

    @cached_property
    def names(self) -> dict[int, str]:
        """Of the variables."""
        wanted = {result: self.index.symbol(result) for result in self.variables}
        return self._unique(wanted, manifest.taken_names(self.table_contents))

    @cached_property
    def function_names(self) -> dict[int, str]:
        symbol = self.index.symbol
        wanted = {f: symbol(f) or next(iter(self.kernel_names(f)), "") for f in self.functions}
        return self._unique(wanted, set())

    def _unique(self, wanted: dict[int, str], taken: set[str]) -> dict[int, str]:
        """Linkage names are kept as they are, and the others give way to them."""
        linked = self.index.decorated(Decoration.LINKAGE)
        owners: dict[str, int] = {}
        for result in sorted(wanted, key=lambda result: result not in linked):
            if wanted[result] and (result in linked or wanted[result] not in taken):
                owners.setdefault(wanted[result], result)
        taken = taken | owners.keys()
        counters: defaultdict[str, int] = defaultdict(int)
        names = {}
        for result, stem in wanted.items():
            name = stem
            while owners.get(name) != result and (not name or name in taken):
                name = f"{stem}.{counters[stem] + 1}" if stem else f"__unnamed_{counters[stem]}"
                counters[stem] += 1
            taken.add(name)
            names[result] = name
        return names

    def inputs(self, at: int) -> Iterable[int]:
        """The ids that a declaration is made from. For an unknown one, any word may be an id."""
        index = self.index
        if index.opcode(at) in groups.COMPOSITES:
            return index.parts(at)
        offsets = index.id_offsets(at)
        if offsets is None:
            offsets = range(1, index.end(at) - at)
        return {index.words[at + offset] for offset in offsets}

    @cached_property
    def expressions(self) -> dict[int, set[int]]:
        """Each constant that is or holds an address, with the others and the symbols it names."""
        index = self.index
        positions = index.by_id(index.declarations(*_COMPOUND))
        seeds = {*self.variables, *self.tables, *self.functions}
        roots = list(seeds)
        for each in index.views(index.declarations(op.SpecConstantOp)):
            if each.type in self.types.pointers or each.operation == op.ConvertPtrToU:
                roots.append(each.id)
            positions.update(self._borrowed(each.at, seeds))
        users = defaultdict(list)
        relevant = seeds | positions.keys()
        inputs = {
            result: relevant.intersection(self.inputs(at)) for result, at in positions.items()
        }
        for result, parts in inputs.items():
            for part in parts:
                users[part].append(result)
        found = reachable(roots, users.__getitem__)
        return {result: inputs[result] & found for result in positions if result in found}

    def _borrowed(self, at: int, symbols: set[int]) -> Iterator[tuple[int, int]]:
        """LLVM's back end lets a constant refer to a cast that is inside some function."""
        if self.index.id_offsets(at) is None:
            return
        for part in self.inputs(at):
            if part not in self.index.declared and part not in symbols:
                try:
                    yield part, self.evaluator.definition(part)
                except Unsupported:
                    raise malformed(f"%{part} is used but not defined", at) from None

    def named_by(self, ids: Iterable[int]) -> set[int]:
        """`ids`, and the expressions, variables and functions that they are made from."""
        found = set(ids)
        pending = [result for result in found if result in self.expressions]
        while pending:
            fresh = self.expressions[pending.pop()] - found
            found |= fresh
            pending += fresh & self.expressions.keys()
        return found

    @cached_property
    def data(self) -> dict[int, set[int]]:
        """The expressions and the compound parts of initial values, with the others and the
        variables that each is made from."""
        index, found = self.index, {}
        variables = (*self.variables.values(), *self.tables.values())
        pending = [*self.expressions, *(variable.initializer for variable in variables)]
        compound = index.by_id(index.declarations(*_COMPOUND))
        for each in index.views(index.declarations(op.ConstantNull, op.Undef)):
            if self.types.members(index.definition(each.type)):
                compound[each.id] = each.at
        relevant = {*compound, *self.variables, *self.tables}
        while pending:
            result = pending.pop()
            if result in compound and result not in found:
                found[result] = relevant.intersection(self.inputs(compound[result]))
                pending += found[result] & compound.keys()
        return found

    @cached_property
    def mentions(self) -> list[Mention]:
        """Where functions name a variable, an expression or part of an initial value."""
        index = self.index
        watched = {*self.variables, *self.tables, *self.expressions, *self.data}
        return index.mentions(watched, index.code_start, len(index.words))

    @cached_property
    def uses(self) -> dict[int, list[Mention]]:
        """By function, where it names a variable or an expression, debug information aside."""
        index, words = self.index, self.index.words
        addresses = {*self.variables, *self.tables, *self.expressions}
        found: dict[int, list[Mention]] = {}
        end = 0
        for mention in self.mentions:
            at, position, _ = mention
            if words[position] not in addresses or (index.debug_sets and index.is_debug(at)):
                continue
            if at >= end:
                body = self.body_at(at)
                end, uses = body.end, found.setdefault(body.id, [])
            uses.append(mention)
        return found

    @cached_property
    def used(self) -> set[int]:
        """The variables and expressions that any function names."""
        words = self.index.words
        return {words[position] for uses in self.uses.values() for _, position, _ in uses}
