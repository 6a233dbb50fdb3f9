"""Whether a repaired module is valid, since rusticl validates what it is given.

The result is judged and not the input, because compilers write invalid modules that repairs mend.
"""

import shutil

from globargs.model.module import Module
from globargs.pipeline.request import Product
from globargs.support import tools
from globargs.support.errors import Bug, Error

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
    fault = _fault(validator, product.module)
    if fault is None:
        product.is_validated = True
    elif original.is_spirv and (product.module is original or _fault(validator, original)):
        raise Error(
            f"is not valid SPIR-V, and no repair makes it so ({fault})",
            "rebuild it; if a compiler wrote it like this, please report it with the input",
        )
    else:
        raise Bug.saying(f"valid input became invalid SPIR-V: {fault}")


def _fault(validator: str, module: Module) -> str | None:
    try:
        tools.run([validator, "-"], module.to_bytes())
    except tools.ToolFailure as failure:
        return str(failure)
    return None
