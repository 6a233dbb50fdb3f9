"""The parts of chipStar's dialect that depend on SPIR-V. See `chipstar.syntax.Syntax`."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set

from globargs.model.facts import Write
from globargs.spirv.analysis.arithmetic import Address
from globargs.spirv.analysis.types import Unsupported
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.editor import Code, Editor, instruction
from globargs.spirv.binary.enums import Linkage, Space
from globargs.spirv.binary.named import Operands
from globargs.spirv.binary.outline import Body
from globargs.spirv.binary.search import reachable
from globargs.spirv.module import SpirvModule, refusing_bad_input

_INERT = (op.Label, op.Return, op.FunctionEnd, op.Line, op.NoLine)


class Syntax:
    def __init__(self, module: SpirvModule) -> None:
        self._symbols = module.symbols
        self._index = self._symbols.index
        self._variables = {name: result for result, name in self._symbols.names.items()}
        self._functions = {name: result for result, name in self._symbols.function_names.items()}

    def writes(
        self, kernel: str, pointees: Sequence[str], holders: Mapping[str, str]
    ) -> list[Write]:
        symbols = self._symbols
        with refusing_bad_input():
            body = symbols.bodies[self._functions[kernel]]
            if symbols.callees[body.id]:
                # The translator's wrapper only passes its parameters on.
                (callee,) = symbols.callees[body.id]
                body = symbols.bodies[callee]
            # The id of a holder or a parameter stands for the storage that it points at.
            names = {**symbols.names, **{self._variables[h]: v for h, v in holders.items()}}
            parameters = self._index.by_id(symbols.parameters(body))
            for parameter, name in zip(parameters, pointees, strict=False):
                symbols.evaluator.values[parameter] = Address(parameter, 0)
                names[parameter] = name
            return list(self._writes(body, names, {self._variables[h] for h in holders}))

    def _writes(self, body: Body, names: dict[int, str], holders: Set[int]) -> Iterator[Write]:
        index, evaluator = self._index, self._symbols.evaluator

        def address(result: int) -> Address:
            value = evaluator.value(result)
            if not isinstance(value, Address) or value.target not in names:
                raise Unsupported("a helper kernel that uses an unknown address")
            return value

        for each in index.views(index.instructions(body.label, body.end)):
            if each.opcode == op.Load and address(each.pointer).target in holders:
                evaluator.values[each.id] = address(each.pointer)
            elif each.opcode == op.Store:
                target, offset = address(each.pointer)
                size = evaluator.types.layout(evaluator.type_of(each.value)).size
                is_lost = self._has_lost_address(each.value)
                image = None if is_lost else evaluator.image(each.value, names)
                yield Write(names[target], offset, size, image)
            elif each.opcode == op.CopyMemorySized and not address(each.source).addend:
                target, offset = address(each.destination)
                source = names[address(each.source).target]
                yield Write(names[target], offset, evaluator.integer(each.size), source)
            elif each.opcode not in _INERT and not index.is_debug(each.at):
                if not each.type:
                    raise Unsupported("a helper kernel that does more than store and copy")
                evaluator.value(each.id)

    def poisoned(self) -> set[str]:
        with refusing_bad_input():
            return {
                self._symbols.names[result]
                for result, variable in self._symbols.variables.items()
                if self._index.linkage(result) != Linkage.IMPORT
                and (
                    self._has_lost_address(variable.initializer)
                    if variable.initializer
                    else self._can_hold_address(variable.type)
                )
            }

    def _has_lost_address(self, root: int) -> bool:
        index = self._index

        def parts(result: int) -> Sequence[int]:
            at = index.declared.get(result)
            return index.parts(at) if at and index.opcode(at) in groups.COMPOSITES else ()

        undefined = index.by_id(index.declarations(op.Undef))
        lost = undefined.keys() & reachable([root], parts) if undefined else ()
        return any(self._can_hold_address(index.type_at(undefined[each])) for each in lost)

    def _can_hold_address(self, root: int) -> bool:
        types = self._symbols.types
        held = reachable([root], lambda each: types.members(self._index.definition(each)))
        integers = (each for each in held if types.opcode(each) == op.TypeInt)
        return not held.isdisjoint(types.pointers) or 64 in map(types.bits, integers)

    def restored(self, holders: Mapping[str, str], functions: Set[str]) -> SpirvModule:
        with refusing_bad_input():
            editor = Editor(self._index)
            self._delete_functions(editor, {self._functions[name] for name in functions})
            targets = {}
            for holder, name in holders.items():
                target = editor.declare(op.Variable, editor.byte_pointer, Space.GLOBAL)
                editor.export(target, name)
                targets[self._variables[holder]] = target
            self._fold_round_trips(editor, targets)
            return SpirvModule(editor.finish())

    def _delete_functions(self, editor: Editor, functions: Set[int]) -> None:
        index = self._index
        for function in functions:
            body = self._symbols.bodies[function]
            for at in index.instructions(body.at, body.end):
                editor.delete(at)
        described = index.find(op.EntryPoint, *groups.MODES)
        for at in index.where(Operands.function, functions, described):
            editor.remove(at)

    def _fold_round_trips(self, editor: Editor, targets: Mapping[int, int]) -> None:
        """Uses the pointer itself where code loads a holder, or casts to an integer and back."""
        index, words, types = self._index, self._index.words, self._symbols.types
        far = {t for t, (space, _) in types.pointers.items() if space == Space.GLOBAL}
        parameters = {each.id for each in index.each(op.FunctionParameter) if each.type in far}
        made = index.where(Operands.pointer, targets, index.code(op.Load))
        made += index.where(Operands.pointer, parameters, index.code(op.ConvertPtrToU))
        integers = {each.id: each for each in index.views(made) if each.at not in editor.removed}
        others = Counter(
            words[p] for _, p, _ in index.mentions(integers, index.code_start, len(words))
        )
        casts = index.where(Operands.operand, integers, index.code(op.ConvertUToPtr))
        for cast in index.views(casts):
            type_id, result, origin = cast.type, cast.id, integers[cast.operand].pointer
            space, pointee = types.pointers[type_id]
            code = Code(editor)
            if space == Space.GLOBAL:
                code.do(op.Bitcast, type_id, result, targets.get(origin, origin))
            elif space == Space.GENERIC and origin in targets:
                typed = code.value(
                    op.Bitcast, editor.pointer_type(Space.GLOBAL, pointee), targets[origin]
                )
                code.do(op.PtrCastToGeneric, type_id, result, typed)
            else:
                continue
            editor.replace(cast.at, code.words)
            others[cast.operand] -= 1
        for integer, each in integers.items():
            if not others[integer]:
                editor.delete(each.at)
            elif each.pointer in targets:
                address = instruction(op.ConvertPtrToU, each.type, integer, targets[each.pointer])
                editor.replace(each.at, address)
