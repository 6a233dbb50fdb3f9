"""What a module holds that the sweep has not shown right. It reads only the index."""

from collections.abc import Iterator, Mapping, Sequence

from globargs.spirv.analysis.tested import TESTED
from globargs.spirv.binary import enumerants, op, std
from globargs.spirv.binary.enums import Decoration
from globargs.spirv.binary.index import Index
from globargs.spirv.binary.named import Operands
from globargs.spirv.binary.operands import result_offset
from globargs.spirv.binary.outline import Outline

Construct = tuple[str, str]
"""A name, and for a computation the type of its result's numbers, such as `f32`."""

# These only carry values about, whatever their type.
_CARRIERS = {
    *(op.Undef, op.Load, op.Phi, op.Select, op.CopyObject, op.Bitcast, op.FunctionCall),
    *(op.Function, op.FunctionParameter, op.CompositeConstruct, op.CompositeExtract),
    *(op.CompositeInsert, op.VectorShuffle, op.ConvertPtrToU, op.PtrDiff),
    *range(op.ConstantTrue, op.SpecConstantOp + 1),
}
_ENUMERANTS = (
    ("Decoration", Operands.decoration, (op.Decorate, op.DecorateId, op.DecorateString)),
    ("ExecutionMode", Operands.mode, (op.ExecutionMode, op.ExecutionModeId)),
    ("StorageClass", Operands.storage_class, (op.TypePointer,)),
    ("AddressingModel", Operands.addressing_model, (op.MemoryModel,)),
)


def _by_number(names: Mapping[str, object]) -> dict[object, str]:
    """The first of a number's names is the usual one."""
    return {number: name for name, number in [*names.items()][::-1] if isinstance(number, int)}


_OPCODES, _STANDARD = _by_number(vars(op)), _by_number(vars(std))


def untested(outline: Outline) -> list[tuple[str, str | None]]:
    """Each such construct in words, and a function that has it. Dead code does not count."""
    index = outline.index
    found: list[tuple[str, str | None]] = []
    known = {
        (name, kind)
        for rows in TESTED.values()
        for kinds, names in rows.items()
        for name in names.split(", ")
        for kind in kinds.split() or [""]
    }
    unknown = {each: places for each, places in constructs(index).items() if each not in known}
    live = outline.reached(outline.entry_points) if unknown else set()
    for (name, kind), places in unknown.items():
        holders = (outline.body_at(at).id for at in places if index.opcode(at) != op.Function)
        words = f"{name} on {kind}" if kind else name
        if places[0] < index.code_start:
            found.append((words, None))
        elif holder := next(filter(live.__contains__, holders), None):
            found.append((words, outline.name(holder)))
    return found


def constructs(index: Index) -> dict[Construct, Sequence[int]]:
    """With the positions of each."""
    found: dict[Construct, Sequence[int]] = {}
    kinds = _kinds(index)
    for opcode, places in index.by_opcode.items():
        name = f"Op{_OPCODES[opcode]}" if opcode in _OPCODES else f"opcode {opcode}"
        if opcode == op.ExtInst:
            found |= _extended(index, kinds)
        elif opcode in _CARRIERS or result_offset(opcode) != 2:
            found[name, ""] = places
        else:
            words = index.words
            by_kind: dict[str, list[int]] = {}
            for at in places:
                by_kind.setdefault(kinds.get(words[at + 1], ""), []).append(at)
            found |= {(name, kind): own for kind, own in by_kind.items()}
    return found | {each: [0] for each in _declared(index, kinds)}


def _kinds(index: Index) -> dict[int, str]:
    """Of each type that is a number or a vector of them."""
    kinds = {each.id: f"i{each.width}" for each in index.each(op.TypeInt)}
    for each in index.each(op.TypeFloat):
        is_usual = index.end(each.at) == index.place(Operands.width, each.at) + 1
        kinds[each.id] = f"f{each.width}" if is_usual else f"encoded f{each.width}"
    return kinds | {each.id: kinds.get(each.element_type, "") for each in index.each(op.TypeVector)}


def _extended(index: Index, kinds: Mapping[int, str]) -> dict[Construct, list[int]]:
    found: dict[Construct, list[int]] = {}
    places = index.find(op.ExtInst)
    columns = (
        index.column(field, places) for field in (Operands.extended_set, Operands.instruction)
    )
    for at, library, number in zip(places, *columns, strict=True):
        name = index.extended_sets.get(library, "")
        if name == "OpenCL.std":
            construct = _STANDARD.get(number, f"{name} {number}"), kinds.get(index.type_at(at), "")
            found.setdefault(construct, []).append(at)
        elif not name.startswith("NonSemantic."):
            found.setdefault((f"the instruction set {name}", ""), []).append(at)
    return found


def _declared(index: Index, kinds: Mapping[int, str]) -> Iterator[Construct]:
    yield from (("numbers", kind) for kind in sorted({*kinds.values()} - {""}))
    values = {
        kind: {*index.column(field, index.find(*opcodes))} for kind, field, opcodes in _ENUMERANTS
    }
    built_ins = index.decorated(Decoration.BUILT_IN).values()
    values["BuiltIn"] = {each.parameter for each in index.views(built_ins)}
    for kind, numbers in values.items():
        names = _by_number(enumerants.VALUES[kind])
        yield from ((f"{kind} {names.get(number, number)}", "") for number in sorted(numbers))
