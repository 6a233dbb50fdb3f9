"""What a host asks about by name: where a global is, and the subgroup size of a kernel."""

from collections.abc import Sequence

from globargs.layer.helper.wire import Answer, Verdict
from globargs.spirv.analysis import host_access
from globargs.spirv.binary import op
from globargs.spirv.binary.enums import Mode
from globargs.spirv.binary.index import Index


def with_those_of(originals: Sequence[bytes], answer: Answer) -> Answer:
    """The repairs remove both from a module, so they are read from the units as they came."""
    if answer.verdict != Verdict.FOR_LAYER:
        return answer
    variables, sizes = dict(answer.variables), {}
    for index in map(Index, originals):
        for alias, name in host_access.aliases(index).items():
            if name in answer.variables:
                variables[alias] = answer.variables[name]
        modes = index.each(op.ExecutionMode)
        required = {m.function: m.parameter for m in modes if m.mode == Mode.SUBGROUP_SIZE}
        for entry in index.each(op.EntryPoint):
            if entry.function in required:
                sizes[entry.name] = required[entry.function]
    return answer._replace(variables=variables, subgroup_sizes=sizes)
