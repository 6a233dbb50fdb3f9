"""Running one SPIR-V pass on one file, and validating after every pass.

ci/on host python -m tests.support.passes PASS FILE [TARGET]
"""

import functools
import sys
from pathlib import Path

from globargs.pipeline import flow, formats, targets
from globargs.pipeline.request import Product, Request
from tests.support import tools

TARGETS = {
    "rusticl": targets.RUSTICL,
    "radeonsi": targets.RADEONSI,
    "llvmpipe": targets.of_device("rusticl", "llvmpipe", pointer_size=8, subgroup_size=8),
}
# The ballot that one adds is valid only once the next has raised the version.
_FINISHED_LATER = {"chipstar_library"}


class InvalidModule(BaseException):
    """Not an `Exception`, which the pipeline would report as a refusal."""


def run(name, data, target="rusticl"):
    """The product of a single pass, whether or not the pipeline would think that it applies."""
    product = Product(formats.read(data, formats.detect(data)), Request(target=TARGETS[target]))
    flow.apply(name, product)
    return product


def is_valid(module):
    try:
        tools.spirv_val(module)
    except tools.ToolError:
        return False
    return True


@functools.cache
def validate_from_now_on():
    """In this process, a pass that makes a valid module invalid is an error."""
    apply = flow.apply

    def validating(name, product):
        before = product.module
        apply(name, product)
        if before.is_spirv and product.module is not before and name not in _FINISHED_LATER:
            try:
                tools.spirv_val(product.module.to_bytes())
            except tools.ToolError as error:
                if is_valid(before.to_bytes()):
                    raise InvalidModule(f"after {name}: {error}") from None

    flow.apply = validating


if __name__ == "__main__":
    name, path, *target = sys.argv[1:]
    product = run(name, Path(path).read_bytes(), *target)
    print(tools.spirv_dis(product.module.to_bytes()), end="")
    for line in *product.warnings, *(obstacle.cause for obstacle in product.obstacles):
        print(line, file=sys.stderr)
