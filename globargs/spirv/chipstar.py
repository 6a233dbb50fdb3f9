"""The parts of chipStar's dialect that depend on SPIR-V. See `chipstar.syntax.Syntax`."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set

from globargs.model.facts import Write
from globargs.spirv.analysis.arithmetic import Address
from globargs.spirv.analysis.types import Unsupported
from globargs.spirv.binary import groups, op, operands
from globargs.spirv.binary.editor import Code, Editor, instruction
from globargs.spirv.binary.enums import Linkage, Space
from globargs.spirv.binary.outline import Body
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
        symbols, words = self._symbols, self._index.words
        with refusing_bad_input():
            body = symbols.bodies[self._functions[kernel]]
            if symbols.callees[body.id]:
                # The translator's wrapper only passes its parameters on.
                (callee,) = symbols.callees[body.id]
                body = symbols.bodies[callee]
            # The id of a holder or a parameter stands for the storage that it points at.
            names = {**symbols.names, **{self._variables[h]: v for h, v in holders.items()}}
            for at, name in zip(symbols.parameters(body), pointees, strict=False):
                symbols.evaluator.values[words[at + 2]] = Address(words[at + 2], 0)
                names[words[at + 2]] = name
            return list(self._writes(body, names, {self._variables[h] for h in holders}))

    def _writes(self, body: Body, names: dict[int, str], holders: Set[int]) -> Iterator[Write]:
        index, evaluator = self._index, self._symbols.evaluator

        def address(result: int) -> Address:
            value = evaluator.value(result)
            if not isinstance(value, Address) or value.target not in names:
                raise Unsupported("a helper kernel that uses an unknown address")
            return value

        for at in index.instructions(body.label, body.end):
            opcode, inputs = index.opcode(at), index.tail(at, 1)
            if opcode == op.Load and address(inputs[2]).target in holders:
                evaluator.values[inputs[1]] = address(inputs[2])
            elif opcode == op.Store:
                target, offset = address(inputs[0])
                size = evaluator.types.layout(evaluator.type_of(inputs[1])).size
                is_lost = self._has_lost_address(inputs[1])
                image = None if is_lost else evaluator.image(inputs[1], names)
                yield Write(names[target], offset, size, image)
            elif opcode == op.CopyMemorySized and not address(inputs[1]).addend:
                target, offset = address(inputs[0])
                source = names[address(inputs[1]).target]
                yield Write(names[target], offset, evaluator.integer(inputs[2]), source)
            elif opcode not in _INERT and not index.is_debug(at):
                if operands.result_offset(opcode) != 2:
                    raise Unsupported("a helper kernel that does more than store and copy")
                evaluator.value(inputs[1])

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
        seen = {root}
        pending = [root] if index.find(op.Undef) else []
        while pending:
            at = index.declared.get(pending.pop(), len(index.words))
            if index.opcode(at) == op.Undef and self._can_hold_address(index.words[at + 1]):
                return True
            if index.opcode(at) in groups.COMPOSITES:
                fresh = set(index.tail(at, 3)) - seen
                seen |= fresh
                pending += fresh
        return False

    def _can_hold_address(self, root: int) -> bool:
        types = self._symbols.types
        seen = {root}
        pending = [root]
        while pending:
            type_id = pending.pop()
            is_word = types.opcode(type_id) == op.TypeInt and types.bits(type_id) == 64
            if is_word or type_id in types.pointers:
                return True
            fresh = set(types.members(self._index.definition(type_id))) - seen
            seen |= fresh
            pending += fresh
        return False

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
                editor.remove(at)
                if offset := operands.result_offset(index.opcode(at)):
                    editor.forgotten.add(index.words[at + offset])
            for at in self._symbols.entry_points.get(function, ()):
                editor.remove(at)
        for at in index.find(*groups.MODES):
            if index.words[at + 1] in functions:
                editor.remove(at)

    def _fold_round_trips(self, editor: Editor, targets: Mapping[int, int]) -> None:
        """Uses the pointer itself where code loads a holder, or casts to an integer and back."""
        index, words, types = self._index, self._index.words, self._symbols.types
        spaces = {
            words[at + 2]: types.pointers.get(words[at + 1], (None,))[0]
            for at in index.find(op.FunctionParameter)
        }
        integers = {
            words[at + 2]: at
            for opcode, wanted in (
                (op.Load, targets.__contains__),
                (op.ConvertPtrToU, lambda pointer: spaces.get(pointer) == Space.GLOBAL),
            )
            for at in index.code(opcode)
            if wanted(words[at + 3]) and at not in editor.removed
        }
        others = Counter(
            words[p] for _, p, _ in index.mentions(integers, index.code_start, len(words))
        )
        for at in index.code(op.ConvertUToPtr):
            type_id, result, integer = words[at + 1 : at + 4]
            if integer not in integers:
                continue
            origin = words[integers[integer] + 3]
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
            editor.replace(at, code.words)
            others[integer] -= 1
        for integer, at in integers.items():
            if not others[integer]:
                editor.remove(at)
                editor.forgotten.add(integer)
            elif words[at + 3] in targets:
                cast = instruction(op.ConvertPtrToU, words[at + 1], integer, targets[words[at + 3]])
                editor.replace(at, cast)
