"""The code with which a kernel records its arguments, for `--snap`."""

from collections.abc import Mapping, Sequence

from globargs.llvm.builder import Builder
from globargs.llvm.index import parameter_name
from globargs.llvm.types import PRIVATE, Types
from globargs.model.facts import Snapshot


def record(
    builder: Builder,
    types: Types,
    snapshot: Snapshot,
    parameters: Sequence[str],
    arguments: Mapping[str, str],
) -> None:
    dialect = builder.dialect

    def store(value_type: str, value: str, offset: int) -> None:
        place = builder.offset(arguments[snapshot.record], offset, value_type)
        builder.do(f"store {value_type} {value}, {dialect.pointer(value_type)} {place}")

    store("i64", "1", 0)
    for label, kind, offset, _ in snapshot.fields:
        if isinstance(label, str):
            value_type, value = dialect.bytes_pointer, arguments[label]
        else:
            value_type, value = (
                types.text_at(parameters[label], 0),
                parameter_name(parameters[label]),
            )
        if kind == "pointer":
            value = builder.value(f"ptrtoint {value_type} {value} to {dialect.address_type}")
            value_type = dialect.address_type
        elif kind == "by_value" and isinstance(label, int):
            value_type = types.text_at(parameters[label], parameters[label].index("byval(") + 6)
            value = builder.value(
                f"load {value_type}, {dialect.pointer(value_type, PRIVATE)} {value}"
            )
        elif value_type == "i1":
            value_type, value = "i8", builder.value(f"zext i1 {value} to i8")
        store(value_type, value, offset)
