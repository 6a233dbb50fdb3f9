"""Carrying out a plan."""

from collections import defaultdict

from globargs.model.facts import Plan
from globargs.spirv.analysis import literals
from globargs.spirv.analysis.scan import Scanner
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.editor import Code, Editor
from globargs.spirv.binary.enums import LISTS_EVERY_VARIABLE, Space
from globargs.spirv.binary.named import Operands
from globargs.spirv.globals import snapshots
from globargs.spirv.globals.expand import Context, Frame
from globargs.spirv.globals.signatures import Signatures
from globargs.spirv.globals.sweep import mend_remarks, sweep

_RELAXED_PRINTF = "SPV_EXT_relaxed_printf_string_address_space"


def rewrite(scanner: Scanner, plan: Plan) -> bytes:
    editor = Editor(scanner.symbols.index)
    Rewriter(scanner, plan, editor).run(expands=bool(plan.slots or plan.removed))
    return editor.finish()


class Rewriter:
    def __init__(self, scanner: Scanner, plan: Plan, editor: Editor) -> None:
        self._scanner = scanner
        self._plan = plan
        self._symbols = symbols = scanner.symbols
        self._index = symbols.index
        self._editor = editor
        names = symbols.names if plan.slots or plan.removed else {}
        self._converted = {
            result: (plan.slots[names[result]], symbols.index.type_at(at), space)
            for result, (at, space, _, _) in symbols.variables.items()
            if names.get(result) in plan.slots
        }
        self._deleted = {
            *self._converted,
            *(variable for variable, name in names.items() if name in plan.removed),
            *(table for table, name in symbols.table_names.items() if name in plan.tables),
        }
        self._copied_operands: set[int] = set()
        self._still_used: set[int] = set()
        self._variables_used: defaultdict[int, set[int]] = defaultdict(set)
        """By function, the variables that it names afterwards. llvm-spirv forgets to list some."""

    def run(self, *, expands: bool) -> None:
        """If it `expands`, functions compute the address constants that they use."""
        symbols, editor, plan = self._symbols, self._editor, self._plan
        if expands:
            self._copy_literals()
        expanded = self._scanner.expandable if expands else set()
        context = Context(symbols, editor, plan.slots, self._converted, expanded)
        self._rewrite_functions(context)
        sweep(symbols, editor, self._deleted, self._still_used)
        mend_remarks(editor, editor.forgotten)
        self._update_interfaces()
        self._write_tables()

    def _copy_literals(self) -> None:
        symbols, index, editor = self._symbols, self._index, self._editor
        found = self._scanner.literals

        def moves(variable: int) -> bool:
            return variable in self._deleted or symbols.variables[variable].space == Space.GLOBAL

        copies: dict[bytes, int] = {}
        for at, position, variable, text, _ in found.operands:
            if moves(variable):
                if text not in copies:
                    copies[text] = editor.constant_variable(8, text)
                code, zero = Code(editor), editor.integer(32, 0)
                pointer = editor.pointer_type(Space.CONSTANT, editor.integer_type(8))
                editor.words[position] = code.value(
                    op.InBoundsPtrAccessChain, pointer, copies[text], zero, zero
                )
                editor.insert(at, code.words)
                self._copied_operands.add(position)
                self._variables_used[symbols.body_at(at).id].add(copies[text])
        for at, variable in found.steps.items():
            if moves(variable):
                editor.delete(at)
        formats = {index.place(Operands.arguments, at) for at in literals.calls(index)}
        if formats <= {literal.position for literal in found.operands}:
            for extension in index.each(op.Extension):
                if extension.name == _RELAXED_PRINTF:
                    editor.remove(extension.at)

    def _rewrite_functions(self, context: Context) -> None:
        symbols, plan = self._symbols, self._plan
        names = symbols.function_names if plan.signatures else {}
        changes = {f: plan.signatures[name] for f, name in names.items() if name in plan.signatures}
        signatures = Signatures(context, changes)
        for result, body in symbols.bodies.items():
            frame = signatures.change(body)
            if result in symbols.uses:
                self._substitute(context, frame, result)
            if result in changes and result in symbols.entry_points:
                snapshot = plan.snapshots.get(names[result])
                launch = signatures.launch_code(body, frame, snapshot is not None)
                if snapshot:
                    snapshots.record(launch, snapshot, 8 * symbols.types.pointer_size)
                if launch.rest:
                    self._editor.add_function([*launch.code.words, *launch.rest])
            if frame.words:
                frame.place()

    def _substitute(self, context: Context, frame: Frame, function: int) -> None:
        """Gives a function its own values for what it names."""
        index, words, editor = self._index, self._index.words, self._editor
        staying = frame.constants
        for at, position, certain in self._symbols.uses[function]:
            if at in editor.removed or position in self._copied_operands:
                continue
            named = words[position]
            if not (certain and (named in context.converted or named in context.expanded)):
                staying.add(named)
            elif words[at] & 0xFFFF in groups.VARIABLES:
                # An initialiser has to be a constant, and this one no longer is.
                frame.do(op.Store, index.view(at).id, frame.local(named))
                editor.resize(at, 1, [])
            elif words[at] & 0xFFFF == op.PtrCastToGeneric:
                editor.words[position] = frame.castable(named, index.type_at(at))
            else:
                editor.words[position] = frame.local(named)
        if staying:
            self._still_used |= staying
            self._variables_used[function] |= staying & self._symbols.variables.keys()

    def _update_interfaces(self) -> None:
        index = self._index
        wanted = self._variables_used if index.version >= LISTS_EVERY_VARIABLE else {}
        for function, entries in self._symbols.entry_points.items():
            reached = self._symbols.reached([function]) & wanted.keys() if wanted else ()
            added = sorted(set[int]().union(*(wanted[callee] for callee in reached)))
            for at in entries:
                listed = index.view(at).interface
                if added or not self._deleted.isdisjoint(listed):
                    left = [variable for variable in listed if variable not in self._deleted]
                    self._editor.resize(at, len(listed), list(dict.fromkeys(left + added)))

    def _write_tables(self) -> None:
        for name, content in self._plan.tables.items():
            if content is not None and content != b"":
                self._editor.export(self._editor.constant_variable(8, content), name)
