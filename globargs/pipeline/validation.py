"""Whether a repaired module is valid, since rusticl validates what it is given.

The result is judged and not the input, because compilers write invalid modules that repairs mend.
"""

import shutil
import struct

from globargs.model.module import Module
from globargs.pipeline.request import Product
from globargs.spirv.binary import op
from globargs.spirv.binary.index import Index
from globargs.spirv.binary.named import Operands
from globargs.support import tools
from globargs.support.errors import Bug, Error

_NAME = struct.Struct("<HHI12s")  # opcode, words, target, text
_NOT_CHECKED = (
    "spirv-val is not on PATH, so the types, the control flow and the capabilities were not "
    "checked; install spirv-tools"
)


def check(product: Product, original: Module) -> None:
    if not (validator := shutil.which("spirv-val")):
        from globargs.spirv.binary.verify import verify

        if original.is_spirv:
            verify(original.to_bytes())
        product.warnings.append(_NOT_CHECKED)
        return
    fault = _fault(validator, product.index)
    if fault is None:
        product.is_validated = True
    elif original.is_spirv and _fault(validator, Index(original.to_bytes())):
        raise Error(
            f"is not valid SPIR-V, and no repair makes it so ({fault})",
            "rebuild it; if a compiler wrote it like this, please report it with the input",
        )
    else:
        raise Bug.saying(f"valid input became invalid SPIR-V: {fault}")


def _fault(validator: str, index: Index) -> str | None:
    try:
        tools.run([validator, "-"], _with_distinct_names(index))
    except tools.ToolFailure as failure:
        return str(failure)
    return None


def _with_distinct_names(index: Index) -> bytes:
    """The validator takes quadratic time over a name that recurs, as `entry` does in each function.

    The first of each stays as it is, so that the result is valid only if the module is.
    """
    data, names = index.data, index.find(op.Name)
    pieces, seen, done = list[bytes](), set(), 0
    for at, target in zip(names, index.column(Operands.target, names), strict=True):
        text = data[4 * (index.place(Operands.target, at) + 1) : 4 * index.end(at)]
        if text in seen:
            renamed = _NAME.pack(op.Name, _NAME.size // 4, target, b"%08x" % at)
            pieces += data[done : 4 * at], renamed
            done = 4 * index.end(at)
        seen.add(text)
    return b"".join([*pieces, data[done:]])
