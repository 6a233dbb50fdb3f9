"""From an indexed module to the planner's facts."""

from collections.abc import Iterator
from functools import cached_property

from globargs.model import reasons
from globargs.model.facts import Facts, Function, Global, Image, Parameter, Reason
from globargs.spirv.analysis import literals, packing
from globargs.spirv.analysis.escapes import Escapes
from globargs.spirv.analysis.symbols import Symbols, Variable
from globargs.spirv.analysis.types import Unsupported
from globargs.spirv.binary import groups, op, operands
from globargs.spirv.binary.enums import KERNEL_MODEL, Decoration, Linkage, Mode, Space
from globargs.spirv.binary.named import Operands
from globargs.spirv.binary.outline import Body
from globargs.support.errors import Error

_USED_LISTS = ("llvm.used", "llvm.compiler.used", "llvm.global.annotations")
_TAKE_FUNCTIONS = (
    *range(op.EnqueueKernel, op.GetKernelPreferredWorkGroupSizeMultiple + 1),
    op.GetKernelLocalSizeForSubgroupCount,
    op.GetKernelMaxNumSubgroups,
)
_UNDERSTOOD_DECLARATIONS = (
    *groups.PREAMBLE,
    *groups.VARIABLES,
    *groups.COMPOSITES,
    *groups.CONTINUATIONS,
    op.SpecConstantOp,
    op.ConstantFunctionPointerINTEL,
    op.Constant,
)


class Scanner:
    def __init__(self, symbols: Symbols) -> None:
        self.symbols = symbols
        self._index = symbols.index

    def facts(self, trace_addresses: bool) -> Facts:
        symbols = self.symbols
        if any(entry.execution_model != KERNEL_MODEL for entry in self._index.each(op.EntryPoint)):
            raise Error(
                "has a shader entry point, and globargs handles only OpenCL kernels",
                "give it SPIR-V compiled from HIP or OpenCL C",
            )
        escapes = Escapes(symbols)
        takers = escapes.address_takers() if trace_addresses else {}
        printed = {literal.variable for literal in self.literals.operands}
        variables = {
            variable.name: variable._replace(
                printed=result in printed,
                address_taken_in=symbols.function_names[takers[result]]
                if result in takers
                else None,
            )
            for result, variable in self.variables.items()
        }
        stores_pointers = escapes.any_pointer(Space.GLOBAL, Space.GENERIC, Space.CONSTANT)
        return Facts(
            symbols.types.pointer_size,
            variables,
            {function.name: function for function in self._functions()},
            symbols.table_contents,
            stores_pointers,
            stores_pointers and escapes.any_pointer(Space.CONSTANT),
        )

    @cached_property
    def literals(self) -> literals.Literals:
        if not literals.calls(self._index):
            return literals.Literals([], {})
        return literals.find(self.symbols, self.variables)

    @cached_property
    def variables(self) -> dict[int, Global]:
        found = {result: self._variable(result, v) for result, v in self.symbols.variables.items()}
        for named, obstacle in self._obscure_mentions():
            for result in self.symbols.named_by([named]) & found.keys():
                found[result] = found[result]._replace(obstacle=found[result].obstacle or obstacle)
        return found

    def _variable(self, result: int, variable: Variable) -> Global:
        symbols, index = self.symbols, self._index
        named = symbols.named_by([variable.initializer])
        functions = named & symbols.function_names.keys()
        size, align, image, obstacle = 0, 1, Image(), None
        try:
            if not variable.type:
                raise Unsupported("no stated type")
            size, align = symbols.types.layout(variable.type)[:2]
            align = self._stated_alignment(result) or align
            if functions:
                raise Unsupported(reasons.holds_function(symbols.function_names[min(functions)]))
            if variable.space not in (Space.GLOBAL, Space.CONSTANT):
                raise Unsupported("a storage class that is neither global nor constant")
            if variable.initializer:
                image = self._image(variable.initializer, variable.type)
                if image.relocations:
                    stated = self._stated_alignment(result)
                    packing.check(index, symbols.evaluator, variable.initializer, stated)
        except Unsupported as problem:
            obstacle = problem.reason
        linkage = index.linkage(result)
        imported = linkage == Linkage.IMPORT
        exported = linkage is not None and not imported
        constant_space = variable.space == Space.CONSTANT
        constant = constant_space or result in index.decorated(Decoration.CONSTANT)
        return Global(
            symbols.names[result],
            size,
            align,
            image,
            frozenset(symbols.names[target] for target in named if target in symbols.variables),
            constant_space=constant_space,
            # From LLVM 20 a `__constant__` that the host writes is exported and Constant.
            read_only=constant_space or (constant and not exported),
            host_visible=exported and not constant_space,
            mergeable=linkage == Linkage.LINK_ONCE or (exported and constant),
            imported=imported,
            declared_constant=constant,
            holds_function=bool(functions),
            is_align_inferred=result not in index.decorated(Decoration.ALIGNMENT),
            obstacle=obstacle,
        )

    def _image(self, initializer: int, held: int) -> Image:
        evaluator = self.symbols.evaluator
        layout = evaluator.types.layout
        if layout(evaluator.type_of(initializer)).size != layout(held).size:
            raise Unsupported("an initialiser of another size")
        return evaluator.image(initializer, self.symbols.names, held)

    def _stated_alignment(self, result: int) -> int:
        index, align = self._index, 0
        if at := index.decorated(Decoration.ALIGNMENT).get(result):
            align = index.view(at).parameter
        elif at := index.decorated(Decoration.ALIGNMENT_ID).get(result):
            align = self.symbols.evaluator.integer(index.view(at).parameter)
        if align & (align - 1) or align >> 32:
            raise Unsupported("an alignment that is not a power of two")
        return align

    def _obscure_mentions(self) -> Iterator[tuple[int, Reason]]:
        """The variables and expressions that are named where they could not be replaced."""
        symbols, index, words = self.symbols, self._index, self._index.words
        for at, named in self._odd_declarations:
            what = f"a use by a declaration with opcode {index.opcode(at)}"
            yield named, reasons.not_understood(what)
        for function, uses in symbols.uses.items():
            for at, position, certain in uses:
                if not certain:
                    what = f"a use by an unknown instruction (opcode {index.opcode(at)})"
                    user = symbols.function_names[function]
                    yield words[position], reasons.not_understood(what, user)
        yield from sorted(self._unexpandable.items())

    @cached_property
    def expandable(self) -> set[int]:
        """The address expressions that a function could compute for itself."""
        functions = self._index.by_id(self._index.find(op.ConstantFunctionPointerINTEL))
        return self._used_expressions - self._unexpandable.keys() - functions.keys()

    @cached_property
    def _used_expressions(self) -> set[int]:
        return self.symbols.named_by(self.symbols.used) & self.symbols.expressions.keys()

    @cached_property
    def _unexpandable(self) -> dict[int, Reason]:
        evaluator, found = self.symbols.evaluator, {}
        for result in self._used_expressions:
            try:
                operation = evaluator.operation(result)
                if self._index.id_offsets(evaluator.definition(result)) is None:
                    raise Unsupported(f"a constant made with opcode {operation.opcode}")
                if operation.opcode in (*groups.TYPED_CHAINS, *groups.UNTYPED_CHAINS):
                    for each in evaluator.chains.read(operation).indices:
                        if not self._index.view(evaluator.definition(each)).type:
                            raise Unsupported("an index that is not a number")
            except Unsupported as problem:
                found[result] = problem.reason
        return found

    @cached_property
    def _odd_declarations(self) -> list[tuple[int, int]]:
        """(instruction, symbol or expression) for mentions by other than constants and globals."""
        symbols, index = self.symbols, self._index
        watched = {*symbols.variables, *symbols.expressions, *symbols.bodies}
        opcodes = [opcode for opcode in index.by_opcode if opcode not in _UNDERSTOOD_DECLARATIONS]
        positions = [at for at in index.declarations(*opcodes) if not index.is_remark(at)]
        variables = index.by_id(index.declarations(*groups.VARIABLES))
        positions += [at for result, at in variables.items() if result not in symbols.variables]
        return [
            (at, named) for at in positions for named in watched.intersection(symbols.inputs(at))
        ]

    def address_taken_functions(self) -> set[int]:
        symbols, index = self.symbols, self._index
        roots = {named for _, named in self._odd_declarations}
        roots |= symbols.used
        for result, variable in symbols.variables.items():
            if symbols.names[result] not in _USED_LISTS:
                roots.add(variable.initializer)
        unusual = [
            o for o in index.by_opcode if o >= groups.FIRST_VENDOR or not operands.is_known(o)
        ]
        for at in index.code(*_TAKE_FUNCTIONS, *unusual):
            if not index.is_debug(at):
                roots.update(symbols.inputs(at))
        roots.update(index.decorated(Decoration.REFERENCED_INDIRECTLY))
        for each in index.each(op.ExecutionMode):
            if each.mode in (Mode.INITIALIZER, Mode.FINALIZER):
                roots.add(each.function)
        return symbols.named_by(roots) & symbols.bodies.keys()

    def _functions(self) -> Iterator[Function]:
        symbols, index, words = self.symbols, self._index, self._index.words
        names, variable_names = symbols.function_names, symbols.names
        address_taken = self.address_taken_functions()
        printing = {literal.position for literal in self.literals.operands}
        printing.update(index.place(Operands.base, at) for at in self.literals.steps)
        for result, body in symbols.bodies.items():
            name = names[result]
            used = {words[p] for _, p, _ in symbols.uses.get(result, ()) if p not in printing}
            if not used <= variable_names.keys():
                used = symbols.named_by(used) & variable_names.keys()
            entries = symbols.entry_points.get(result)
            yield Function(
                name,
                len(body.parameters),
                frozenset(map(variable_names.__getitem__, used)),
                frozenset(map(names.__getitem__, symbols.callees[result])),
                tuple(symbols.kernel_names(result)) if entries else (),
                self._parameters(body) if entries else (),
                index.linkage(result) not in (None, Linkage.IMPORT),
                reasons.function_pointer(name) if result in address_taken else None,
            )

    def _parameters(self, body: Body) -> tuple[Parameter, ...]:
        return tuple(map(self._parameter, map(self._index.type_at, self.symbols.parameters(body))))

    def _parameter(self, type_id: int) -> Parameter:
        types = self.symbols.types
        space, pointee = types.pointers.get(type_id, (None, 0))
        try:
            if space is None:
                return Parameter("value", *types.layout(type_id)[:2])
            if space == Space.FUNCTION and pointee:
                return Parameter("by_value", *types.layout(pointee)[:2])
        except Unsupported:
            pass
        if space in (Space.GLOBAL, Space.CONSTANT):
            return Parameter("pointer", types.pointer_size, types.pointer_size)
        return Parameter("opaque", types.pointer_size, types.pointer_size)
