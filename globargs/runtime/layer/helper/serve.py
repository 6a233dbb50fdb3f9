"""Deciding who builds a program, the driver or the layer, and lowering it if that is us."""

from collections.abc import Sequence

from globargs.model import tables
from globargs.model.facts import Facts, Plan
from globargs.pipeline import api, formats, loading
from globargs.runtime.layer.helper import layout, link, patches, source, wire
from globargs.runtime.layer.helper.wire import (
    Answer,
    Device,
    Kind,
    Origin,
    Reader,
    Request,
    Verdict,
)
from globargs.support import tools
from globargs.support.errors import Error


def answer(request: Request) -> Answer:
    """A refusal is never cached, since installing a tool or freeing the disk may cure it."""
    handlers = {Origin.SOURCE: _from_source, Origin.IL: _from_il, Origin.LINK: _from_objects}
    try:
        return handlers[request.origin](request)
    except (Error, OSError, tools.ToolFailure) as error:
        return Answer(Verdict.REFUSED, log=_complaint(error))


def _complaint(error: Exception) -> str:
    diagnostics = error.diagnostics if isinstance(error, source.CompileError) else ""
    return f"{diagnostics}globargs: error: {error}\n"


def _from_il(request: Request) -> Answer:
    module = request.inputs.data()
    if formats.detect(module) != "spv":
        raise Error("the program's IL is not SPIR-V", "give clCreateProgramWithIL a .spv file")
    module, has_globals = _examine(patches.specialise(module, dict(request.inputs.numbered())))
    return _conclude(request, module, has_globals)._replace(files={})


def _from_source(request: Request) -> Answer:
    inputs = request.inputs
    text, options = inputs.data(), source.split_options(inputs.text())
    headers: dict[str, bytes] = {}
    while inputs:
        headers.setdefault(inputs.text(), inputs.data())
    try:
        compiled = source.compile_unit(text, options, headers, request.device)
        unit, has_globals = _examine_bitcode(compiled.bitcode, request.device)
    except Exception as error:  # Not even a bug of ours should stop what the driver can build.
        is_safe = source.is_safe_for_driver(b"\n".join([text, *headers.values()]), options)
        return Answer(Verdict.FOR_DRIVER if is_safe else Verdict.REFUSED, log=_complaint(error))
    if request.wanted == Kind.OBJECT:
        unit = compiled.bitcode
    result = _conclude(request, unit, has_globals or compiled.tests_for_globals)
    log = compiled.warnings if result.verdict == Verdict.FOR_LAYER else ""
    return result._replace(log=log, files=compiled.files)


def _from_objects(request: Request) -> Answer:
    objects = list(request.inputs.numbered())
    has_globals = any(ours for ours, _ in objects)
    if all(packed for _, packed in objects):
        units = [unit for _, packed in objects for unit in _unpack(packed)]
    elif has_globals:
        raise Error(
            "an object with program-scope globals is linked with one that only the driver can read",
            "compile each of them under `globargs run`",
        )
    else:
        return Answer(Verdict.FOR_DRIVER, files={})
    if request.wanted == Kind.LIBRARY:
        return _collect(units, has_globals)._replace(files={})
    return _lower(link.join(units, request.device), request.device)._replace(files={})


def _unpack(packed: bytes) -> list[bytes]:
    reader, units = Reader(packed), []
    while reader:
        units.append(reader.data())
    return units


def _examine(data: bytes) -> tuple[bytes, bool]:
    """The module as we would lower it, and whether it has anything that a driver lacks."""
    module = formats.read(data, "spv")
    facts = module.scan(trace_addresses=False)
    if tables.decode_arguments(facts.tables):
        return data, True
    # chipStar's runtime takes the argument tables out, and binds those arguments itself.
    if stale := sorted(name for name in facts.tables if name.startswith(tables.MANIFEST_PREFIX)):
        data = module.rewrite(Plan.for_tables(dict.fromkeys(stale))).to_bytes()
    return data, _has_globals(facts)


def _examine_bitcode(bitcode: bytes, device: Device) -> tuple[bytes, bool]:
    try:
        return _examine(source.translate(bitcode, device))
    except tools.ToolFailure:
        # The translator fails on some initialisers, so such a unit is lowered first.
        return bitcode, _has_globals(formats.read(bitcode, "bc").scan(trace_addresses=False))


def _has_globals(facts: Facts) -> bool:
    return bool(loading.program_scope(facts))


def _conclude(request: Request, unit: bytes, has_globals: bool) -> Answer:
    if request.wanted == Kind.OBJECT:
        return _collect([unit], has_globals)
    return _lower(unit, request.device) if has_globals else Answer(Verdict.FOR_DRIVER)


def _collect(units: Sequence[bytes], has_globals: bool) -> Answer:
    """Lowering waits for the last link, which may need even the units that have no globals."""
    return Answer(Verdict.FOR_LAYER if has_globals else Verdict.FOR_DRIVER, wire.pack(units))


def _lower(unit: bytes, device: Device) -> Answer:
    if formats.detect(unit) == "bc":
        lowered = api.lower(
            unit, convert_all=True, strict=True, max_arg_bytes=device.max_arg_bytes, abi="native"
        )
        unit = source.translate(lowered.module, device)
    capabilities = loading.Capabilities(
        0, device.max_arg_bytes, device.pointer_size, accepts_debug_info=False
    )
    loadable = loading.prepare(patches.inline_space_tests(unit), capabilities, abi="native")
    return layout.arrange(loadable, device)
