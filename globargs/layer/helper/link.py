"""Linking units into one module, which must come before any repair: they are one program."""

from collections.abc import Sequence

from globargs.layer.helper import source
from globargs.model.target import Target
from globargs.pipeline import flow, formats
from globargs.spirv import linking


def join(units: Sequence[bytes], target: Target) -> bytes:
    # The objects of an earlier release may hold bitcode.
    modules = [unit if formats.detect(unit) == "spv" else source.translate(unit) for unit in units]
    return linking.link([flow.before_linking(module, target) for module in modules])
