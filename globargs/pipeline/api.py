"""`globargs.lower`: from a file's bytes to a file's bytes."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

from globargs.model.facts import Plan
from globargs.model.module import Format, Module
from globargs.pipeline import formats, lowering, report
from globargs.plan.planner import Options, Outcome
from globargs.support import names
from globargs.support.errors import Error


class Result:
    """What `lower` made."""

    def __init__(self, module: bytes, outcomes: Sequence[Outcome], warnings: list[str]) -> None:
        self.module = module
        """The lowered module. It is the input, byte for byte, if there was nothing to do."""
        self.warnings = warnings
        """One line for each global that stays, and for anything else worth knowing."""
        self._outcomes = outcomes

    @property
    def report(self) -> dict[str, Any]:
        """What `globargs inspect --json` prints."""
        return report.describe(self._outcomes)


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
    wanted = frozenset([keep] if isinstance(keep, str) else keep)
    options = Options(convert_all, wanted, pack, max_arg_bytes, snap)
    outcomes: list[Outcome] = []
    warnings: list[str] = []

    def lower_one(data: bytes, source: Format, target: Format) -> bytes:
        _check_conversion(source, target, validate)
        original = formats.read(data, source, llvm_version)
        stripped = original.without_debug_info() if strip_debug else original
        module, outcome = lowering.lower(stripped, options, abi)
        outcomes.append(outcome)
        if strict and outcome.kept:
            _refuse_kept(outcome)
        warnings.extend(report.warnings(outcome))
        if module is not original or target != source:
            data = _write(module, source, target, warnings)
        if validate:
            from globargs.spirv.binary import validate as validation

            validation.validate(validation.assemble(data) if target == "spvasm" else data)
        return data

    data = data.encode() if isinstance(data, str) else bytes(data)
    source = formats.detect(data)
    if source == "bundle":
        from globargs.pipeline import bundle

        contents = formats.spirv_entries(data)
        if output_format and len(contents) != 1:
            raise Error(
                f"is a bundle of {len(contents)} SPIR-V modules, so it cannot become one file",
                "leave the output a bundle",
            )
        target: Format = output_format or "spv"
        lowered = {index: lower_one(entry, "spv", target) for index, entry in contents.items()}
        if output_format:
            (data,) = lowered.values()
        elif lowered != contents:
            data = bundle.replace(data, lowered)
        elif not contents:
            warnings.append("the bundle has no SPIR-V entry, so nothing was lowered")
    else:
        data = lower_one(data, source, output_format or source)
    kept = {n for o in outcomes for name in o.kept for n in (name, names.demangle(name))}
    warnings += [
        f"--keep: no program-scope global is named {names.show(name)}"
        for name in sorted(wanted - kept)
    ]
    return Result(data, outcomes, warnings)


def _check_conversion(source: Format, target: Format, validate: bool) -> None:
    if target in formats.LLVM and source not in formats.LLVM:
        raise Error("is SPIR-V, which globargs does not turn into LLVM IR", "name the output .spv")
    if target in formats.LLVM and validate:
        raise Error("--validate checks SPIR-V, and the output is LLVM IR", "name the output .spv")


def _refuse_kept(outcome: Outcome) -> None:
    (name, reason), *others = outcome.kept.items()
    raise Error(f"--strict: {report.stays(name, reason, [n for n, _ in others])}", reason.remedy)


def _write(module: Module, source: Format, target: Format, warnings: list[str]) -> bytes:
    if source in formats.LLVM:
        from globargs.llvm.module import export

        data = export(module, "spv" if target == "spvasm" else target, warnings)
        if target not in formats.LLVM:
            # llvm-spirv leaves constants of its own out of the entry points' interfaces.
            data = formats.read(data, "spv").rewrite(Plan.for_tables({})).to_bytes()
    else:
        data = module.to_bytes()
    if target == "spvasm":
        from globargs.spirv.binary.validate import disassemble

        return disassemble(data)
    return data
