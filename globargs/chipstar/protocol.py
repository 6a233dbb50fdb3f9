"""The names by which chipStar's compiler and runtime talk. See docs/chipstar.md."""

from globargs.model import tables
from globargs.model.facts import Facts

HOLDER = "__chip_var_"
INFO = "__chip_var_info_"
BIND = "__chip_var_bind_"
INIT = "__chip_var_init_"
INIT_ALL = "__chip_var_init_all"
RESET = "__chip_reset_non_symbols"
DEVICE_HEAP = "__chipspv_device_heap"


def is_helper(function: str) -> bool:
    return function.startswith((INFO, BIND, INIT, RESET))


def recognises(facts: Facts) -> bool:
    """Whether a module has been through chipStar's passes, or was lowered for its runtime."""
    if any(is_helper(entry) for f in facts.functions.values() for entry in f.entry_names):
        return True
    has_manifest = any(name.startswith(tables.MANIFEST_PREFIX) for name in facts.tables)
    return tables.NO_INDIRECT_ACCESS in facts.tables or (bool(facts.tables) and not has_manifest)
