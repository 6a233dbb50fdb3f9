"""The heap is two globals, which have to be there when globals are converted.

Calls of `malloc` and its kin become calls of two functions that take those globals. The SPIR-V pass
of the same name defines them.
"""

from globargs.llvm import calls, constants, graph, lexer
from globargs.llvm.builder import Builder
from globargs.llvm.lexer import Cursor
from globargs.llvm.module import LlvmModule
from globargs.model import heap, sizes
from globargs.model.target import Target

SUMMARY = "defines malloc, free, new and delete, on a heap that is one more global"

_NOTHROW = "@_ZSt7nothrow"


def run(module: LlvmModule, target: Target) -> LlvmModule:
    live = graph.reached(module.index)
    missing = {lexer.name_of(s) for s in live if module.index.functions[s].body is None}
    allocates = any(map(heap.ALLOCATES.fullmatch, missing))
    if not allocates and not any(map(heap.RELEASES.fullmatch, missing)):
        return module
    module = module.with_opaque_pointers()
    index, size = module.index, sizes.HEAP.bytes(target.sizes.heap) if allocates else 0
    rewriter = _Rewriter(module, missing, size)
    edits = {
        function.span: function._replace(body=calls.replace(body, rewriter.call)).text
        for function, body in index.definitions()
        if function.symbol in live
    }
    if (tag := index.variables.get(_NOTHROW)) and tag.is_declaration:
        edits[tag.span] = f"\n{_NOTHROW} = internal addrspace({tag.space}) constant i8 0"
    if allocates:
        held = heap.layout(size).sizes.items()
        edits[index.gap] = "".join(
            f"\n@{name} = internal addrspace(1) global [{length // 8} x i64] zeroinitializer, "
            f"align {heap.ALIGNMENT}"
            for name, length in held
        ) + (
            f"\ndeclare spir_func i64 @{heap.MALLOC}{size}(i64, i64, i64, i64)"
            f"\ndeclare spir_func void @{heap.FREE}{size}(i64, i64, i64)"
        )
    return module.edited(index.spliced(edits))


class _Rewriter:
    def __init__(self, module: LlvmModule, missing: set[str], size: int) -> None:
        """`size` is 0 if the module only frees, and so has no heap."""
        self._index = module.index
        self._code = Builder(module.dialect, module.index.local_prefix)
        self._missing = missing
        self._size = size

    def call(self, call: calls.Call) -> str | None:
        code = self._code
        name = lexer.name_of(call.callee) if call.callee[0] == "@" else ""
        if name not in self._missing:
            return None
        if allocates := heap.ALLOCATES.fullmatch(name):
            align = call.arguments[1] if allocates[1] else f"i64 {heap.ALIGNMENT}"
            address = code.value(self._call("i64", heap.MALLOC, call.arguments[0], align))
            returned = calls.returned(self._index, call.head)
            pointer = code.value(f"inttoptr i64 {address} to ptr addrspace(1)")
            cast = "bitcast" if returned == "ptr addrspace(1)" else "addrspacecast"
            code.do(f"{call.result} = {cast} ptr addrspace(1) {pointer} to {returned}")
        elif not heap.RELEASES.fullmatch(name):
            return None
        elif self._size:
            code.do(self._call("void", heap.FREE, call.arguments[0]))
        return code.take()

    def _call(self, returned: str, prefix: str, *arguments: str) -> str:
        own = (f"ptr addrspace(1) @{name}" for name in (heap.LEDGER, heap.PAGES))
        words = ", ".join(f"i64 {self._word(each)}" for each in (*own, *arguments))
        return f"call spir_func {returned} @{prefix}{self._size}({words})"

    def _word(self, argument: str) -> str:
        value = constants.parse(self._index.types, Cursor(argument))
        if value.type_text == "i64":
            return value.text
        cast = "ptrtoint" if value.type_text.startswith("ptr") else "zext"
        return self._code.value(f"{cast} {value.type_text} {value.text} to i64")
