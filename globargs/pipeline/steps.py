"""The rows of order.py that are no repair for a driver, but the pipeline's own work."""

from globargs.model.facts import Plan
from globargs.pipeline import formats, lowering
from globargs.pipeline.request import Product, Repair
from globargs.support.errors import Bug, Error


def strip_debug(product: Product) -> None:
    if not product.is_translated:
        product.module = product.module.without_debug_info()


def fewest_aliases(product: Product) -> None:
    from globargs.llvm.passes import aliases

    product.module = aliases.run_where_globals_need_it(product.llvm)


def add_heap(product: Product) -> None:
    """It is the one LLVM pass that needs the target."""
    from globargs.llvm.module import refusing
    from globargs.llvm.passes import heap

    assert product.target
    with refusing():
        module = heap.run(product.llvm, product.target)
    if module is not product.module:
        product.module = module
        product.repairs.append(Repair("heap", heap.SUMMARY))


def refuse_chipstars_heap(product: Product) -> None:
    from globargs.chipstar import heap

    product.obstacles += heap.obstacles(
        product.spirv.symbols, product.request.purpose != "compiler"
    )


def warn_of_lost_addresses(product: Product) -> None:
    """Such a program may never use the address, so one that is about to run is let through."""
    from globargs.chipstar import recover, syntax

    try:
        facts = product.module.scan(trace_addresses=False)
        recover.recover(syntax.of(product.module), facts, None)
    except recover.LostAddress as lost:
        product.warnings.append(f"{lost.cause}, so results may be wrong; {lost.remedy}")
    except Bug:
        raise
    except Error:
        pass  # Helper kernels of another form are chipStar's to run, and need not be understood.


def warn_of_lost_signs(product: Product) -> None:
    from globargs.spirv.analysis import truths

    product.warnings += truths.warnings(product.spirv.symbols)


def convert_before_translation(product: Product) -> None:
    # Converting may delete the only mention of such a type that the cheap test can see.
    product.had_odd_layouts = product.llvm.may_have_odd_layouts
    lowering.convert(product, "file")


def translate(product: Product) -> None:
    from globargs.llvm import toolchain

    module = product.llvm
    product.is_translated = True
    product.is_from_back_end = toolchain.translator(module.toolchain.version) is None
    if product.is_from_back_end:
        module = module.without_debug_info().with_visible_imports()
    product.module = formats.read(formats.write(module, "spv", product.warnings), "spv")


def complete_interfaces(product: Product) -> None:
    """llvm-spirv leaves constants of its own out of those of the entry points."""
    product.module = product.module.rewrite(Plan.for_tables({}))


def drop_tables(product: Product) -> None:
    if present := product.module.tables():
        product.module = product.module.rewrite(Plan.for_tables(dict.fromkeys(sorted(present))))
        product.repairs.append(Repair("tables", "takes out what only a runtime reads"))
