"""The one pipeline: read, LLVM's stage, translate, SPIR-V's passes, check."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from globargs.model.facts import Plan
from globargs.model.module import Format
from globargs.model.target import Target, Unrepairable
from globargs.pipeline import formats, lowering
from globargs.pipeline.blame import blaming
from globargs.pipeline.request import Product, Repair, Request
from globargs.support.errors import Error

if TYPE_CHECKING:
    from globargs.llvm.module import LlvmModule
    from globargs.spirv.module import SpirvModule


def run(data: bytes, source: Format, output: Format, request: Request) -> tuple[bytes, Product]:
    """Returns `data` itself if there is nothing to do. Obstacles are the caller's to act on."""
    original = formats.read(data, source, request.llvm_version)
    is_llvm = source in formats.LLVM
    with blaming(None if is_llvm else original.to_bytes()):
        product, target = Product(original, request.target), request.target
        if request.strip_debug or (is_llvm and target and target.is_mesa):
            product.module = original.without_debug_info()
        if is_llvm:
            repair_llvm(product)
            is_odd = _llvm(product).may_have_odd_layouts
            # Translation loses some of what the globals need, so they go first whatever the target.
            lowering.convert(product, request._replace(is_loading=False, converts=True))
            if is_odd and (target or product.repairs or output not in formats.LLVM):
                apply_to_llvm("layout", product)
        is_unchecked = is_llvm and output not in formats.LLVM and _translate(product)
        if target and output not in formats.LLVM:
            _repair(product, request, target)
        elif not is_llvm:
            lowering.convert(product, request)
        if is_unchecked and not product.obstacles:
            _validate_back_end(product)
        if product.module is not original or output != source:
            data = formats.write(product.module, output, product.warnings)
    return data, product


def repair_llvm(product: Product) -> None:
    module = _llvm(product)
    if product.target:
        from globargs.pipeline import order

        for name, applies in order.LLVM:
            if applies(_llvm(product).text):
                apply_to_llvm(name, product)
    elif " alias " in module.text:
        from globargs.llvm.passes import aliases

        product.module = aliases.run_where_globals_need_it(module)


def apply_to_llvm(name: str, product: Product) -> None:
    from globargs.llvm.module import refusing

    repair: Any = import_module(f"globargs.llvm.passes.{name}")
    with refusing():
        module = repair.run(_llvm(product), product.warnings)
    if module is not product.module:
        product.module = module
        product.repairs.append(Repair(name, repair.SUMMARY))


def before_linking(unit: bytes, target: Target) -> bytes:
    from globargs.pipeline import order

    product = Product(formats.read(unit, "spv"), target)
    with blaming(unit):
        for name, applies in order.SPIRV:
            if name in order.BEFORE_LINKING and applies(_spirv(product).index, target):
                apply(name, product, target)
    return product.module.to_bytes()


def _translate(product: Product) -> bool:
    """Whether LLVM's own back end did it."""
    from globargs.llvm import toolchain

    is_back_end = toolchain.translator(_llvm(product).toolchain.version) is None
    if is_back_end:
        product.module = _llvm(product).without_debug_info().with_visible_imports()
    translated = formats.read(formats.write(product.module, "spv", product.warnings), "spv")
    # llvm-spirv leaves constants of its own out of the entry points' interfaces.
    product.module = translated.rewrite(Plan.for_tables({}))
    if is_back_end and not product.target:
        # Drivers would misread its offsets, and chipStar its tables.
        for name in "phi_edges", "table_bytes", "pointer_constants":
            apply(name, product, Target("any"))
    return is_back_end


def _validate_back_end(product: Product) -> None:
    from globargs.spirv.binary.validate import validate

    try:
        validate(product.module.to_bytes())
    except Error as error:
        cause = f"went through LLVM's SPIR-V back end for want of llvm-spirv, and {error.cause}"
        raise Error(cause, "install spirv-tools, and the llvm-spirv of its LLVM version") from None


def _repair(product: Product, request: Request, target: Target) -> None:
    from globargs.pipeline import check, order

    check.pointer_size(_spirv(product), target)
    for each in order.SPIRV:
        applies = each.applies(_spirv(product).index, target)
        if each is not order.GLOBALS:
            if applies:
                apply(each.name, product, target)
        elif applies or request.describes:
            lowering.convert(product, request)
    product.obstacles += check.obstacles(_spirv(product), product, target)


def apply(name: str, product: Product, target: Target) -> None:
    """Runs one SPIR-V pass."""
    repair: Any = import_module(f"globargs.spirv.passes.{name}")
    try:
        module, warnings = _spirv(product).after(repair, target)
    except Unrepairable as problem:
        product.obstacles.append(problem.obstacle)
        return
    product.warnings += warnings
    if module is not product.module:
        product.module = module
        product.repairs.append(Repair(name, repair.SUMMARY))


def _spirv(product: Product) -> "SpirvModule":
    from globargs.spirv.module import SpirvModule

    assert isinstance(product.module, SpirvModule)
    return product.module


def _llvm(product: Product) -> "LlvmModule":
    from globargs.llvm.module import LlvmModule

    assert isinstance(product.module, LlvmModule)
    return product.module
