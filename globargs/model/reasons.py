"""The wording of each reason for keeping or removing a global, shared by every format."""

from globargs.model.facts import Reason
from globargs.support.names import show

CALL_DIRECTLY = "replace function pointers and virtual calls with direct calls"
WRAP_FOR_HEAP = "build it with `globargs wrap`, which supplies a heap"
NO_DESTRUCTORS = "the destructors of its globals will not run, as OpenCL has no moment for that"
_USE_ALL = "pass --all to convert it"
_LINK_FIRST = "link the device code first (llvm-link or spirv-link), then lower the result"

REQUESTED = Reason("--keep names it", "drop that option to convert it")
IMPORTED = Reason("it is declared extern and not defined in this module", _LINK_FIRST)
CONSTRUCTORS = Reason(
    "it lists constructors or destructors, which no OpenCL driver runs",
    "pass --target rusticl, or give the objects constant initialisers",
)
SPECIALISED = Reason(
    "its size or initialiser depends on a specialisation constant",
    "fix the value first (spirv-opt --freeze-spec-const)",
)
LOST_PACKING = Reason(
    "it holds an address in a packed struct, whose layout LLVM's back end has lost",
    "build with `globargs wrap`, or give globargs the bitcode",
)

BOOKKEEPING = Reason("it is compiler bookkeeping")
UNUSED_IMPORT = Reason("it is declared extern and never used")
PRINTF_LITERAL = Reason("only printf reads it, so it moved to constant space")


def explain(reason: Reason) -> str:
    """The cause, with its symbols filled in."""
    pieces = reason.cause.split("{}", len(reason.symbols))
    shown = [*map(show, reason.symbols), ""]
    return "".join(piece + symbol for piece, symbol in zip(pieces, shown, strict=False))


def holds_address(target: str) -> Reason:
    cause = "it is cross-referenced: its initialiser holds the address of {}"
    return Reason(cause, _USE_ALL, (target,))


def address_held_by(holder: str) -> Reason:
    cause = "it is cross-referenced: the initialiser of {} holds its address"
    return Reason(cause, _USE_ALL, (holder,))


def address_taken(function: str) -> Reason:
    cause = "it is address-taken: {} stores its address or turns it into an integer"
    return Reason(cause, _USE_ALL, (function,))


def tied_to(other: str, why: Reason) -> Reason:
    cause = "an initialiser links it to {}, which stays because " + why.cause
    return Reason(cause, why.remedy, (other, *why.symbols))


def holds_function(function: str) -> Reason:
    return Reason(
        "its initialiser holds the address of the function {}",
        f"pass --target rusticl, or {CALL_DIRECTLY}",
        (function,),
    )


def not_understood(what: str, function: str | None = None) -> Reason:
    """`what` completes "it has ..."; text from the module belongs in symbols, not here."""
    remedy = "simplify that construct in the source, or report it with the module"
    place, symbols = (" in {}", (function,)) if function else ("", ())
    return Reason(f"it has {what}{place}, which globargs cannot rewrite", remedy, symbols)


def function_pointer(function: str) -> Reason:
    return Reason(
        "it is used through {}, whose address is taken (a function pointer or a constructor list)",
        "pass --target rusticl, or call that function directly",
        (function,),
    )


def variadic(function: str) -> Reason:
    return Reason(
        "it is used through {}, which is variadic",
        "pass --target rusticl, or give that function fixed parameters",
        (function,),
    )


def too_many_parameters(function: str) -> Reason:
    return Reason(
        "it is used through {}, which already has the 255 parameters that SPIR-V allows",
        "group that function's parameters in a struct",
        (function,),
    )


def unlinked(function: str) -> Reason:
    cause = "it is used by the exported function {}, and this module has no kernel to call that"
    return Reason(cause, _LINK_FIRST, (function,))
