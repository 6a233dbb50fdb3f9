"""The names by which a host reads and writes globals, such as SYCL's `device_global`."""

from globargs.spirv.binary import op
from globargs.spirv.binary.index import Index
from globargs.spirv.binary.named import Operands

# DPC++ writes the first of each pair, which Khronos's grammar never had.
CAPABILITIES = (6146, 6187)
DECORATIONS = (6147, 6188)
_NAME_OFFSET = 4  # After the target, the decoration and the kind of access.


def host_names(index: Index) -> dict[int, str]:
    """By variable."""
    if index.capabilities.isdisjoint(CAPABILITIES):
        return {}
    marks = index.where(Operands.decoration, DECORATIONS, index.find(op.Decorate))
    return {index.view(at).target: index.string(at, _NAME_OFFSET) for at in marks}


def aliases(index: Index) -> dict[str, str]:
    """By the host's name, the one that a global has after the pass `host_access`."""
    return {
        name: name if index.linkage(variable) is None else index.symbol(variable)
        for variable, name in host_names(index).items()
    }
