"""Deciding who builds a program, the driver or the layer, and repairing it if that is us."""

from collections.abc import Sequence
from functools import lru_cache

from globargs.layer.helper import frontend, layout, link, names, source, wire
from globargs.layer.helper.variants import Variants
from globargs.layer.helper.wire import Answer, Kind, Origin, Reader, Request, Verdict
from globargs.model import chipstar, tables
from globargs.model.facts import Plan
from globargs.model.module import Module
from globargs.model.quirks import Quirk
from globargs.pipeline import flow, formats, loading, order, signs
from globargs.pipeline.blame import blaming
from globargs.pipeline.check import Refusal
from globargs.pipeline.request import Request as Job
from globargs.plan.planner import Options
from globargs.spirv import surgery
from globargs.spirv.analysis import literals
from globargs.spirv.analysis.footprints import footprints
from globargs.spirv.binary.index import Index
from globargs.spirv.module import SpirvModule
from globargs.support.errors import Bug, Error

# A wrapped program holds its variables' initial values as constants. The driver checks each number
# at every start, which takes far longer than for the layer to upload them.
_LARGEST_CONSTANT = 1 << 14


def answer(request: Request) -> Answer:
    """A refusal is never cached, since installing a tool or freeing the disk may cure it."""
    handlers = {
        Origin.SOURCE: _from_source,
        Origin.IL: _from_il,
        Origin.BINARY: _from_binary,
        Origin.LINK: _from_objects,
        Origin.VARIANT: _variant,
        Origin.FOOTPRINTS: _footprints,
    }
    try:
        return handlers[request.origin](request)
    except Error as error:
        return _refusal(error)
    except OSError as error:
        return _refusal(Error.of_system(error))
    except Exception as error:
        return _refusal(Bug.of(error))


def _refusal(error: Error, diagnostics: str = "") -> Answer:
    line = f"globargs: error: {error}\n"
    return Answer(Verdict.REFUSED, log=diagnostics + line, notice=line)


def _unchecked(error: Error) -> Answer:
    """What the driver can build must not fail for our sake, and the user has to know."""
    line = f"globargs: warning: the driver gets a program unchecked: {error}\n"
    return Answer(Verdict.FOR_DRIVER, log=line, notice=line)


def _from_il(request: Request) -> Answer:
    module, is_withheld = request.inputs.data(), bool(request.inputs.number())
    if formats.detect(module) != "spv":
        raise Error("the program's IL is not SPIR-V", "give clCreateProgramWithIL a .spv file")
    with blaming(module):
        module = surgery.specialised(module, dict(request.inputs.numbered()))
        module = _without_stale_manifest(module)
    return names.with_those_of([module], _conclude(request, module, is_ours=is_withheld))


def _from_binary(request: Request) -> Answer:
    """The driver's own binary, or the SPIR-V of one that another globargs made."""
    is_ours, module = bool(request.inputs.number()), request.inputs.data()
    if not is_ours and not module.startswith(b"rusticl"):
        return Answer(Verdict.FOR_DRIVER, files={})
    try:
        module = module if is_ours else frontend.spirv_of(module)
    except frontend.Unavailable as error:
        return _unchecked(error)
    with blaming(module):
        module = surgery.specialised(module, {})
    result = _conclude(request, module, is_ours=is_ours, is_validated=False)
    return names.with_those_of([module], result)


def _without_stale_manifest(data: bytes) -> bytes:
    """chipStar's runtime takes the argument tables out, and binds those arguments itself."""
    module = formats.read(data, "spv")
    present = module.tables()
    if not present or any(name.startswith(tables.ARGUMENTS_PREFIX) for name in present):
        return data
    stale = sorted(name for name in present if name.startswith(tables.MANIFEST_PREFIX))
    return module.rewrite(Plan.for_tables(dict.fromkeys(stale))).to_bytes()


def _from_source(request: Request) -> Answer:
    inputs = request.inputs
    text, options = inputs.data(), inputs.text()
    headers: dict[str, bytes] = {}
    while inputs:
        headers.setdefault(inputs.text(), inputs.data())
    if Quirk.NO_GLOBALS_IN_SOURCE not in request.device.target.quirks:
        return Answer(Verdict.FOR_DRIVER, files={})
    try:
        compiled = source.compile_unit(text, options, headers, request.device)
    except frontend.Unavailable as error:
        return _unchecked(error)
    except source.CompileError as error:
        if error.driver_agrees:
            return Answer(Verdict.FOR_DRIVER, log=error.diagnostics)
        return _refusal(error, error.diagnostics)
    result = _conclude(request, compiled.module, is_ours=compiled.differs, is_validated=False)
    files = None if result.files is None else compiled.files
    if result.verdict != Verdict.FOR_LAYER:
        return result._replace(files=files)
    attributes = source.attributes(compiled.module)
    return result._replace(log=compiled.warnings + result.log, files=files, attributes=attributes)


def _from_objects(request: Request) -> Answer:
    objects = list(request.inputs.numbered())
    is_ours = any(ours for ours, _ in objects)
    if not all(packed for _, packed in objects):
        if is_ours:
            raise Error(
                "an object that needs repair is linked with one that only the driver can read",
                "compile each of them under `globargs run`",
            )
        return Answer(Verdict.FOR_DRIVER, files={})
    units = [unit for _, packed in objects for unit in _unpack(packed)]
    if request.wanted == Kind.LIBRARY:
        return _collect(units, is_ours)
    try:
        module = link.join(units, request.device.target)
    except Error as error:
        if is_ours:
            raise
        return _unchecked(error)
    result = _conclude(request, module, is_ours=is_ours, is_validated=False)
    return names.with_those_of([unit for unit in units if formats.detect(unit) == "spv"], result)


def _unpack(packed: bytes) -> list[bytes]:
    reader, units = Reader(packed), []
    while reader:
        units.append(reader.data())
    return units


def _conclude(
    request: Request, module: bytes, *, is_ours: bool, is_validated: bool = True
) -> Answer:
    """The driver keeps a program that `is_ours` for no other reason and needs no repair."""
    target = request.device.target
    largest = _LARGEST_CONSTANT if chipstar.INFO.encode() in module else None
    try:
        if request.wanted == Kind.OBJECT:
            options = Options(convert_all=True, largest_constant=largest)
            job = Job(options, target, "native", purpose="load")
            _, product = flow.run(module, "spv", "spv", job)
            changes = [repair.name for repair in product.repairs]
            needs_us = order.any_matters(changes, is_validated=is_validated, is_unit=True)
            return _collect([module], is_ours or bool(product.staying) or needs_us)
        loadable = loading.prepare(module, target, abi="native", largest_constant=largest)
    except Error as error:
        if is_ours or isinstance(error, Refusal) or signs.has_variables(Index(module)):
            raise
        return _unchecked(error)
    notice = "".join(f"globargs: warning: {warning}\n" for warning in loadable.warnings)
    printing = _printing(loadable.module) if Quirk.STALE_PRINTS in target.quirks else ()
    is_repaired = order.any_matters(loadable.changes, is_validated=is_validated)
    if not (is_ours or is_repaired or printing):
        return Answer(Verdict.FOR_DRIVER, files={}, notice=notice)
    result = layout.arrange(loadable, request.device)
    return result._replace(files={}, log=notice, notice=notice, printing=printing, original=module)


def _printing(module: Module) -> set[str]:
    """The kernels that can reach a `printf`."""
    assert isinstance(module, SpirvModule)
    outline = module.symbols
    functions = {outline.body_at(at).id for at in literals.calls(outline.index)}
    kernels = (k for k in outline.entry_points if functions and functions & outline.reached([k]))
    return {name for kernel in kernels for name in outline.kernel_names(kernel)}


def _collect(units: Sequence[bytes], is_ours: bool) -> Answer:
    """Repairs wait for the last link, which may need even the units that the driver can compile."""
    return Answer(Verdict.FOR_LAYER if is_ours else Verdict.FOR_DRIVER, wire.pack(units), files={})


def _variant(request: Request) -> Answer:
    """One kernel of a built program, made to require a work-group size."""
    inputs = request.inputs
    binary, name = inputs.data(), inputs.text()
    size = [inputs.number() for _ in range(3)]
    module = _variants(binary, tuple(inputs.numbered())).make(name, size)
    return Answer(Verdict.FOR_LAYER, module, files={})


@lru_cache(maxsize=1)
def _variants(binary: bytes, constants: tuple[tuple[int, bytes], ...]) -> Variants:
    return Variants(surgery.specialised(frontend.spirv_of(binary), dict(constants)))


def _footprints(request: Request) -> Answer:
    """Without an answer the layer assumes the worst of each kernel, which only costs time."""
    try:
        found = footprints(Index(frontend.spirv_of(request.inputs.data())))
    except Error as error:
        notice = f"globargs: warning: shared memory will move more than it must: {error}\n"
        return Answer(Verdict.FOR_LAYER, files={}, notice=notice)
    pairs = ([tables.encode_name(name) + b"\0", bytes(uses)] for name, uses in found.items())
    return Answer(Verdict.FOR_LAYER, b"".join(map(wire.pack, pairs)), files={})
