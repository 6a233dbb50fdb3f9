"""The one pipeline: read, the rows of order.py, check, write."""

from collections.abc import Iterable
from importlib import import_module
from typing import Any

from globargs.model.module import Format
from globargs.model.target import Target, Unrepairable
from globargs.pipeline import formats, order
from globargs.pipeline.blame import blaming
from globargs.pipeline.order import Pass
from globargs.pipeline.request import Product, Repair, Request
from globargs.support.errors import Error


def run(data: bytes, source: Format, output: Format, request: Request) -> tuple[bytes, Product]:
    """Returns `data` itself if there is nothing to do. Obstacles are the caller's to act on."""
    original = formats.read(data, source, request.llvm_version)
    product = Product(original, request, output)
    with blaming(original.to_bytes() if original.is_spirv else None):
        if not original.is_spirv:
            _run_rows(order.LLVM, product)
        if product.module.is_spirv:
            _run_spirv(product)
        if product.module is not original or output != source:
            data = formats.write(product.module, output, product.warnings)
    if product.target and request.purpose == "file" and not product.obstacles:
        from globargs.pipeline import validation

        validation.check(product, original)
    return data, product


def repair_llvm(product: Product) -> None:
    _run_rows((row for row in order.LLVM if row.before_chipstar), product)


def before_linking(unit: bytes, target: Target) -> bytes:
    product = Product(formats.read(unit, "spv"), Request(target=target))
    with blaming(unit):
        _run_rows((row for row in order.SPIRV if row.before_linking), product)
    return product.module.to_bytes()


def _run_spirv(product: Product) -> None:
    if target := product.target:
        from globargs.pipeline import check

        check.pointer_size(product.spirv, target)
    _run_rows(order.SPIRV, product)
    if target:
        product.obstacles += check.obstacles(product, target)
    if product.is_from_back_end and not product.obstacles:
        _validate_back_end(product)


def _run_rows(rows: Iterable[Pass], product: Product) -> None:
    for row in rows:
        if not _is_due(row, product):
            continue
        if row.step:
            row.step(product)
        else:
            apply(row.name, product)


def _is_due(row: Pass, product: Product) -> object:
    if product.target:
        return (row.quirk is None or row.quirk in product.target.quirks) and row.applies(product)
    if row.needs_target:
        return row.after_back_end and product.is_from_back_end
    return row.applies(product)


def apply(name: str, product: Product) -> None:
    """Runs one file of passes, whether or not its row would."""
    folder = "spirv" if product.module.is_spirv else "llvm"
    repair: Any = import_module(f"globargs.{folder}.passes.{name}")
    try:
        module, warnings = product.module.after(repair, product.target or Target("any"))
    except Unrepairable as problem:
        product.obstacles.append(problem.obstacle)
        return
    product.warnings += warnings
    if module is not product.module:
        product.module = module
        product.repairs.append(Repair(name, repair.SUMMARY))


def _validate_back_end(product: Product) -> None:
    from globargs.spirv.binary.validate import validate

    try:
        validate(product.module.to_bytes())
    except Error as error:
        cause = f"went through LLVM's SPIR-V back end for want of llvm-spirv, and {error.cause}"
        raise Error(cause, "install spirv-tools, and the llvm-spirv of its LLVM version") from None
