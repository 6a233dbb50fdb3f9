"""SVM allocations, which radeonsi must never get back.

It keeps a freed one for the next buffer of about that size, which then has address 0, or for a
smaller SVM allocation, which then runs into its neighbour. So we keep and reuse them ourselves.
"""

import contextlib
import weakref
from collections import defaultdict

import pyopencl as cl

from globargs.model.quirks import Quirk
from globargs.runtime.device import spirv_versions, target_of

# What the program frees itself can still make an attempt fail. The next gets another address.
_ATTEMPTS = 4

_spares: defaultdict[cl.Context, list[cl.SVMAllocation]] = defaultdict(list)


def allocate(context: cl.Context, size: int, owner: object) -> cl.SVMAllocation:
    """At least `size` bytes, for as long as `owner` lives."""
    devices = filter(spirv_versions, context.devices)
    if not any(Quirk.RECYCLES_SVM in target_of(device).quirks for device in devices):
        return _fresh(context, size)
    spares = _spares[context]
    allocation = _take(spares, size) or _fresh_at_last(context, size)
    weakref.finalize(owner, spares.append, allocation)
    return allocation


def _take(spares: list[cl.SVMAllocation], size: int) -> cl.SVMAllocation | None:
    for spare in sorted(spares, key=lambda each: each.size or 0):
        # Another thread may take it first. A lock is unsafe where the garbage collector may run.
        with contextlib.suppress(ValueError):
            if (spare.size or 0) >= size:
                spares.remove(spare)
                return spare
    return None


def _fresh_at_last(context: cl.Context, size: int) -> cl.SVMAllocation:
    for _ in range(_ATTEMPTS - 1):
        with contextlib.suppress(cl.Error):
            return _fresh(context, size)
    return _fresh(context, size)


def _fresh(context: cl.Context, size: int) -> cl.SVMAllocation:
    return cl.SVMAllocation(context, size, 0, cl.svm_mem_flags.READ_WRITE)
