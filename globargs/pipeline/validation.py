"""Whether a repaired module is valid, since rusticl validates what it is given.

The result is judged and not the input, because compilers write invalid modules that repairs mend.
"""

import os
import shutil
from functools import partial

from globargs.model.module import Module
from globargs.pipeline.request import Product
from globargs.spirv import portions
from globargs.spirv.binary.index import Index
from globargs.spirv.binary.outline import Outline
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
    is_valid = _is_valid_in_portions(validator, product.spirv.symbols)
    fault = None if is_valid else _fault(validator, product.index)
    if fault is None:
        product.is_validated = True
    elif original.is_spirv and _fault(validator, Index(original.to_bytes())):
        raise Error(
            f"is not valid SPIR-V, and no repair makes it so ({fault})",
            "rebuild it; if a compiler wrote it like this, please report it with the input",
        )
    else:
        raise Bug.saying(f"valid input became invalid SPIR-V: {fault}")


def _is_valid_in_portions(validator: str, outline: Outline) -> bool:
    """This uses every core. The validator's time also grows faster than a module does."""
    if len(runs := portions.cut(outline)) < 2:
        return False
    from concurrent.futures import ThreadPoolExecutor

    parts = portions.Portions(outline, runs)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        faults = pool.map(partial(_fault_in, validator), parts)
        return parts.agree() and not any(faults)


def _fault(validator: str, index: Index) -> str | None:
    return _fault_in(validator, portions.whole(index))


def _fault_in(validator: str, module: bytes) -> str | None:
    try:
        tools.run([validator, "-"], module)
    except tools.ToolFailure as failure:
        return str(failure)
    return None
