"""Making a module fit a device, for the Python runtime and the loader layer alike."""

from collections.abc import Mapping
from typing import NamedTuple

from globargs.model import chipstar, image, tables
from globargs.model.facts import Global, Parameter
from globargs.model.manifest import Manifest
from globargs.model.module import Format, Module
from globargs.model.quirks import Quirk
from globargs.model.target import Target
from globargs.pipeline import check, flow, formats
from globargs.pipeline.request import Abi, Request
from globargs.plan.planner import Options
from globargs.support.errors import Error


class Loadable(NamedTuple):
    module: Module
    """SPIR-V without our tables, safe to give to the driver."""
    target: Target
    manifest: Manifest
    arguments: Mapping[str, tuple[str, ...]]
    """By kernel, the blocks of the manifest to bind after the user's arguments."""
    parameters: Mapping[str, tuple[Parameter, ...]]
    """By kernel, the user's own parameters."""
    kept: Mapping[str, Global]
    """The globals that stay program-scope."""
    changes: frozenset[str]
    """The repairs that were made."""
    warnings: list[str]

    @property
    def has_constructor(self) -> bool:
        """One for us to launch. In a module for chipStar's runtime, a helper kernel calls it."""
        return tables.CONSTRUCTOR in self.arguments and chipstar.RESET not in self.arguments


def prepare(
    data: bytes,
    target: Target,
    *,
    lower: bool = True,
    snap: bool = False,
    abi: Abi | None = None,
    largest_constant: int | None = None,
) -> Loadable:
    """Repairs what the device needs repaired, and refuses a module that would crash its driver."""
    options = Options(convert_all=True, max_arg_bytes=target.max_arg_bytes, snap=snap)
    options = options._replace(largest_constant=largest_constant)
    request = Request(options, target, abi, purpose="load" if lower else "load_as_is")
    _, product = flow.run(*_single_module(data), "spv", request)
    check.refuse(product.obstacles)
    module, outcome = product.module, product.outcome
    assert outcome is not None

    before = tables.decode_arguments(outcome.facts.tables)
    parameters = {
        entry: function.parameters[: len(function.parameters) - len(before.get(entry, ()))]
        for function in outcome.facts.functions.values()
        for entry in function.entry_names
    }
    kept = {name: g for name, g in product.staying.items() if name not in outcome.removed}
    changes = frozenset(repair.name for repair in product.repairs)
    manifest = outcome.manifest
    if Quirk.NULL_IS_ALL_ONES in target.quirks:
        manifest = _with_mesas_nulls(manifest)
    return Loadable(
        module, target, manifest, outcome.arguments, parameters, kept, changes, product.warnings
    )


def _with_mesas_nulls(manifest: Manifest) -> Manifest:
    null = b"\xff" * manifest.pointer_size
    changed = {
        name: variable._replace(image=image.with_nulls_as(variable.image, null))
        for name, variable in manifest.globals.items()
        if variable.image.nulls
    }
    return manifest._replace(globals={**manifest.globals, **changed})


def _single_module(data: bytes) -> tuple[bytes, Format]:
    if formats.detect(data) == "bundle":
        entries = list(formats.device_entries(data).values())
        if len(entries) != 1:
            raise Error(
                f"is a bundle of {len(entries)} device modules, and a program needs just one",
                "take one out with clang-offload-bundler",
            )
        (data,) = entries
    return data, formats.detect(data)
