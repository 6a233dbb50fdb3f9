"""`globargs.lower`: from a file's bytes to a file's bytes."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

from globargs.model import sizes
from globargs.model.module import Format
from globargs.pipeline import flow, formats, report
from globargs.pipeline.request import Abi, Product, Request
from globargs.plan.planner import Options
from globargs.support import names
from globargs.support.errors import Error


class Result:
    """What `lower` made."""

    def __init__(self, module: bytes, products: Sequence[Product], warnings: list[str]) -> None:
        self.module = module
        """The lowered module. It is the input, byte for byte, if there was nothing to do."""
        self.warnings = warnings
        """One line for each global that stays, and for anything else worth knowing."""
        self._products = products

    @property
    def report(self) -> dict[str, Any]:
        """What `globargs inspect --json` prints."""
        return report.describe(self._products)


def lower(
    data: bytes,
    *,
    convert_all: bool = False,
    keep: Iterable[str] = (),
    strict: bool = False,
    pack: bool = False,
    max_arg_bytes: int | None = None,
    snap: bool = False,
    strip_debug: bool = False,
    abi: Literal["native", "chipstar"] | None = None,
    output_format: Literal["bc", "ll", "spv", "spvasm"] | None = None,
    validate: bool = False,
    llvm_version: int | None = None,
    target: Literal["rusticl"] | None = None,
    stack_size: int | str | None = None,
    heap_size: int | str | None = None,
) -> Result:
    """Turns a module's globals into kernel arguments, or raises `globargs.Error`.

    Each keyword matches an option of `globargs lower`; docs/lower.md describes them.
    """
    if abi not in (None, "native", "chipstar"):
        raise ValueError(f"abi must be 'native', 'chipstar' or None, not {abi!r}")
    if output_format not in (None, "bc", "ll", "spv", "spvasm"):
        raise ValueError(f"output_format must be bc, ll, spv or spvasm, not {output_format!r}")
    if max_arg_bytes is not None and max_arg_bytes < 1:
        raise ValueError(f"max_arg_bytes must be positive, not {max_arg_bytes}")
    if target not in (None, "rusticl"):
        raise ValueError(f"target must be 'rusticl' or None, not {target!r}")
    wanted = frozenset([keep] if isinstance(keep, str) else keep)
    options = Options(convert_all, wanted, pack, max_arg_bytes, snap)
    request = make_request(options, target, abi, llvm_version)
    request = request._replace(strip_debug=strip_debug, strict=strict)
    if request.target:
        sized = request.target._replace(sizes=sizes.chosen(stack_size, heap_size))
        request = request._replace(target=sized)
    elif (stack_size, heap_size) != (None, None):
        raise Error("only a target gives it a stack or a heap", "add --target rusticl")
    if not isinstance(data, bytes):
        data = data.encode() if isinstance(data, str) else bytes(data)
    result = run(data, request, output_format)
    for product in result._products:
        if product.obstacles:
            from globargs.pipeline import check

            check.refuse(product.obstacles)
        if validate and not product.is_validated:
            _validate(product)
    return result


def make_request(
    options: Options, target: str | None, abi: Abi | None, llvm_version: int | None
) -> Request:
    if target is None:
        return Request(options, None, abi, llvm_version=llvm_version)
    from globargs.pipeline.targets import RUSTICL

    return Request(options._replace(convert_all=True), RUSTICL, abi, llvm_version=llvm_version)


def run(data: bytes, request: Request, output: Format | None = None) -> Result:
    """For a module or a bundle. Nothing is refused for its obstacles."""
    products: list[Product] = []

    def run_one(module: bytes) -> bytes:
        source = formats.detect(module)
        module, product = flow.run(module, source, _output_for(source, output, request), request)
        products.append(product)
        return module

    warnings = []
    if formats.detect(data) == "bundle":
        from globargs.pipeline import bundle

        contents = formats.device_entries(data)
        if output and len(contents) != 1:
            raise Error(
                f"is a bundle of {len(contents)} device modules, so it cannot become one file",
                "leave the output a bundle",
            )
        lowered = {index: run_one(entry) for index, entry in contents.items()}
        if output:
            (data,) = lowered.values()
        elif lowered != contents:
            data = bundle.replace(data, lowered)
        elif not contents:
            warnings.append("the bundle has no SPIR-V entry, so nothing was lowered")
    else:
        data = run_one(data)
    warnings += [line for product in products for line in report.warnings(product)]
    kept = [name for each in products if each.outcome for name in each.outcome.kept]
    warnings += [
        f"--keep: no program-scope global is named {names.show(name)}"
        for name in sorted(request.options.keep - {*kept, *map(names.demangle, kept)})
    ]
    return Result(data, products, warnings)


def _output_for(source: Format, asked: Format | None, request: Request) -> Format:
    if asked in formats.LLVM and source not in formats.LLVM:
        raise Error("is SPIR-V, which globargs does not turn into LLVM IR", "name the output .spv")
    if asked in formats.LLVM and request.target:
        raise Error("--target repairs SPIR-V, and the output is LLVM IR", "name the output .spv")
    return asked or ("spv" if request.target and source in formats.LLVM else source)


def _validate(product: Product) -> None:
    from globargs.spirv.binary.validate import validate

    if not product.module.is_spirv:
        raise Error("--validate checks SPIR-V, and the output is LLVM IR", "name the output .spv")
    validate(product.module.to_bytes())
