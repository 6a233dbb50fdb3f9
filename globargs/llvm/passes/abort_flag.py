"""chipStar ends a program when it finds its abort flag set, and drops the flag if nothing sets it.

Each kernel that can overflow the stack gets a call that would set it, but for its argument. The
SPIR-V pass `recursion` repeats that call where the thread gives up, with another argument.
"""

import re

from globargs.llvm import graph
from globargs.llvm.lexer import NAME
from globargs.llvm.module import LlvmModule
from globargs.model import chipstar, tables
from globargs.plan import callgraph

SUMMARY = "lets a stack overflow end the program, as a failed assert does"

_START = re.compile(rf"(?:\n{NAME}:.*)?(?:\n  %{NAME} = alloca .*)*")
_FLAG = f"addrspacecast (ptr addrspace(1) @{chipstar.ABORT_FLAG} to ptr addrspace(4))"
_ABORT_IF = f"""
define internal spir_func void @{tables.ABORT_IF}(i32 %wanted) noinline nounwind {{
  %is_wanted = icmp ne i32 %wanted, 0
  br i1 %is_wanted, label %abort, label %end
abort:
  call spir_func void @{chipstar.ABORT}(ptr addrspace(4) {_FLAG})
  br label %end
end:
  ret void
}}"""


def run(module: LlvmModule, warnings: list[str]) -> LlvmModule:
    callees = graph.callees(module.index)
    recursive = {function for cycle in callgraph.cycles(callees) for function in cycle}
    for function in callgraph.in_callee_order(callees, callees) if recursive else ():
        if callees[function] & recursive:
            recursive.add(function)
    kernels = [symbol for symbol in recursive if module.index.functions[symbol].is_kernel]
    if not kernels:
        return module
    module = module.with_opaque_pointers()
    index, idle = module.index, f"\n  call spir_func void @{tables.ABORT_IF}(i32 0)"
    edits = {index.gap: _ABORT_IF}
    for kernel in (index.functions[symbol] for symbol in kernels):
        body = _START.sub(lambda start: start[0] + idle, kernel.body or "", 1)
        edits[kernel.span] = kernel._replace(body=body).text
    return module.edited(index.spliced(edits))
