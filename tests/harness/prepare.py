"""Compiles and lowers a program for each of its cells, checking all that needs no driver."""

import contextlib
import functools
import hashlib
import re
import traceback
from typing import NamedTuple

import globargs
from globargs.model.reasons import LOST_PACKING
from globargs.support.errors import Bug
from tests.harness import oracle
from tests.harness.cells import LAYER_HOSTS, Column
from tests.harness.runner import Job, Outcome, judge_refusal
from tests.support import passes, tools

_OPTIONS = {
    "default": {},
    "further": {},
    "all": {"convert_all": True, "strict": True},
    "opt": {"convert_all": True, "strict": True},
    "pack": {"convert_all": True, "strict": True, "pack": True},
    "target": {"target": "rusticl"},
}
_LOWERED_AT_LOAD = {"further", "runtime", *LAYER_HOSTS}
_UNTRANSLATABLE = re.compile(r" i(?:24|40|48|56)\b|<\d+ x ptr\b")
"""The optimiser makes such integers, and vectors of pointers, and plain SPIR-V has neither."""
_TWIN_ARRAYS = re.compile(r"\(OpTypeArray\) does not match .*\(OpTypeArray\)")
"""The translator mixes them up, and only a target mends that."""
_NEEDS_LOWERING = r"no program-scope globals.*'.+'"


class Fault(Exception):
    pass


class ProducerFailed(Exception):
    """Before globargs saw the module."""


class Product(NamedTuple):
    module: bytes
    kept: tuple[str, ...] = ()
    arguments: dict[str, list[str]] | None = None


def prepare(program, cells, folder):
    """By cell, a job whose module is in `folder`; or an outcome, if no driver is needed."""
    passes.validate_from_now_on()
    preparation = _Preparation(program, folder)
    prepared = {}
    for cell in cells:
        try:
            prepared[cell] = preparation.job(cell)
        except ProducerFailed:
            prepared[cell] = Outcome("excluded", "the translator or the back end fails on it")
        except Bug as bug:
            prepared[cell] = Outcome("WRONG", str(bug))
        except globargs.Error as error:
            prepared[cell] = judge_refusal(program.rule("refused", cell.tags), str(error))
        except (Fault, tools.ToolError, passes.InvalidModule) as fault:
            prepared[cell] = Outcome("WRONG", str(fault)[:600])
        except Exception:
            prepared[cell] = Outcome("WRONG", traceback.format_exc(-2))
    return prepared


def _validate(module, may_mix_arrays):
    try:
        tools.spirv_val(module)
    except tools.ToolError as error:
        if may_mix_arrays and _TWIN_ARRAYS.search(str(error)):
            raise ProducerFailed from None
        raise


class _Preparation:
    def __init__(self, program, folder):
        self._program = program
        self._folder = folder
        self._product = functools.cache(self._make_product)
        self._exchanges = functools.cache(functools.partial(oracle.exchanges, program))

    def job(self, cell):
        if (reason := self._program.rule("excluded", cell.tags)) is not None:
            return Outcome("excluded", reason)
        mode = cell.column.mode
        product = self._product(cell.build, cell.column)
        if mode == "default":
            self._check_kept(cell, product)
        if mode == "all" and cell.column.route == "spirv" and not cell.build.back_end:
            self._check_tables(cell, product)
        if (limit := self._program.rule("at_most", cell.tags)) and len(product.module) > int(limit):
            raise Fault(f"the module has {len(product.module)} bytes, more than {limit}")

        refusal = self._program.rule("refused", cell.tags)
        has_globals = mode == "as-is" or (mode == "default" and product.kept)
        if has_globals and cell.driver != "pocl":
            refusal = refusal or _NEEDS_LOWERING
        module = f"{self._program.name}-{hashlib.sha256(product.module).hexdigest()[:8]}.spv"
        (self._folder / module).write_bytes(product.module)
        return Job(
            LAYER_HOSTS.get(mode, "runtime"),
            module,
            mode in _LOWERED_AT_LOAD,
            () if refusal else self._exchanges(mode not in LAYER_HOSTS),
            refusal or self._program.rule("refused_step", cell.tags),
            executes=cell.driver != "radeonsi",
        )

    def _compile(self, build):
        program = self._program
        if program.language == "spvasm":
            return tools.spirv_as(program.source)
        if program.language == "ll":
            return tools.llvm_as(program.source, build.llvm)
        flags = (program.rule("flags", build.tags) or "").split()
        flags += [f"-{build.level}", *["-g"] * build.debug]
        compile_source = tools.compile_hip if program.language == "hip" else tools.compile_opencl
        return compile_source(program.source, *flags, llvm=build.llvm)

    def _translate(self, bitcode, build):
        if build.back_end:
            return tools.llc(bitcode)
        if build.llvm == 15 and self._program.language == "hip":
            # llvm-spirv-15 refuses the casts with which clang 15 fills this list.
            text = re.sub(r"(?m)^@llvm.compiler.used .*", "", tools.llvm_dis(bitcode, 15))
            bitcode = tools.llvm_as(text, 15)
        flags = (self._program.rule("translate", build.tags) or "").split()
        return tools.translate(bitcode, *flags, llvm=build.llvm)

    def _make_product(self, build, column):
        module = self._compile(build)
        is_fragile = self._program.rule("fragile", build.tags) is not None
        if is_fragile and _UNTRANSLATABLE.search(tools.llvm_dis(module, build.llvm)):
            raise ProducerFailed
        if column.route == "spirv" and self._program.language != "spvasm":
            try:
                module = self._translate(module, build)
            except tools.ToolError:
                if not is_fragile:
                    raise
                raise ProducerFailed from None
        if column.mode not in _OPTIONS:
            return Product(module)

        target = "bc" if column.mode == "opt" else "spv"
        with tools.without("llvm-spirv") if build.back_end else contextlib.nullcontext():
            try:
                result = globargs.lower(module, output_format=target, **_OPTIONS[column.mode])
            except globargs.Error as error:
                if is_fragile and build.back_end and LOST_PACKING.cause in str(error):
                    raise ProducerFailed from None
                raise
        module = result.module
        if column.mode == "opt":
            module = tools.opt(module, "-O2", llvm=build.llvm)
            if is_fragile and _UNTRANSLATABLE.search(tools.llvm_dis(module, build.llvm)):
                raise ProducerFailed
            module = tools.translate(module, llvm=build.llvm)
        if build.debug:
            module = globargs.lower(module, strip_debug=True, keep=_kept(result.report)).module
        kept = _kept(result.report)
        if not kept and column.mode != "further":
            _validate(module, may_mix_arrays=is_fragile and column.mode != "target")
        # Read from the final module, so these are the tables that a runtime finds.
        kernels = globargs.lower(module).report["kernels"] if column.mode == "all" else ()
        return Product(
            module, kept, {kernel["name"]: kernel["implicit_args"] for kernel in kernels}
        )

    def _check_kept(self, cell, product):
        patterns = (self._program.rule("kept", cell.tags) or "").split()
        unexpected = [n for n in product.kept if not any(re.fullmatch(p, n) for p in patterns)]
        missing = [p for p in patterns if not any(re.fullmatch(p, n) for n in product.kept)]
        if unexpected or missing:
            raise Fault(f"the default keeps {list(product.kept)}, not {patterns}")

    def _check_tables(self, cell, product):
        twin = cell._replace(column=Column("llvm", "all"))
        excuses = (self._program.rule(kind, twin.tags) for kind in ("excluded", "differs"))
        if self._program.language == "spvasm" or any(text is not None for text in excuses):
            return
        other = self._product(twin.build, twin.column)
        if product.arguments != other.arguments:
            raise Fault(f"the tables are {product.arguments}, but {other.arguments} from LLVM")


def _kept(report):
    return tuple(entry["demangled"] for entry in report["globals"] if entry["status"] == "kept")
