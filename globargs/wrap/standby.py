"""A process that imports the pipeline while the compiler parses, and then does its hooks' jobs.

Each job runs in a fork of it, with the hook's streams, folder and environment. If a job fails to
finish, the hook does it again by itself, and so reports what is wrong.
"""

import contextlib
import marshal
import os
import signal
import socket
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib import import_module

from globargs.wrap import relay

_LARGEST_JOB = 1 << 20  # More than a socket takes at once.
_HANDED = 5
_UNFINISHED = 255
_USUAL_PASSES = (
    *("block_order", "repeated_decorations", "entry_interfaces", "loop_entries", "scopes"),
    *("fences", "built_in_reads", "math_functions", "generic_pointers", "local_alignment"),
    *("constant_reads", "null_tests", "offsets", "loop_pointers", "compact"),
)
_USUALLY_NEEDED = (
    *("wrap.hook", "wrap.steps", "pipeline.check", "chipstar.lowering"),
    *("llvm.module", "llvm.chipstar", "llvm.rewrite", "llvm.passes.function_pointers"),
    *("spirv.module", *(f"spirv.passes.{name}" for name in _USUAL_PASSES)),
)


@contextlib.contextmanager
def running() -> Iterator[None]:
    """Processes that start meanwhile inherit a way to reach it."""
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with ours, theirs:
        os.environ[relay.VARIABLE] = relay.address(theirs.fileno())
        standby = _fork(partial(_serve, ours, theirs))
        ours.close()
        theirs.set_inheritable(True)
        try:
            yield
        finally:
            # After a signal, it has been ended and waited for with all the rest.
            with contextlib.suppress(ChildProcessError):
                if not os.waitpid(standby, os.WNOHANG)[0]:
                    os.kill(standby, signal.SIGKILL)
                    os.waitpid(standby, 0)


def _fork(work: Callable[[], int]) -> int:
    if child := os.fork():
        return child
    try:
        os._exit(work())
    finally:
        os._exit(_UNFINISHED)


def _serve(ours: socket.socket, theirs: socket.socket) -> int:
    theirs.close()
    for name in _USUALLY_NEEDED:
        import_module(f"globargs.{name}")
    while True:
        job, handed, *_ = socket.recv_fds(ours, _LARGEST_JOB, _HANDED)
        if not job:
            return 0
        answering, folder, *streams = handed
        _, ending = os.waitpid(_fork(partial(_work, job, folder, streams)), 0)
        if 0 <= (status := os.waitstatus_to_exitcode(ending)) < _UNFINISHED:
            os.write(answering, bytes([status]))
        for descriptor in handed:
            os.close(descriptor)


def _work(job: bytes, folder: int, streams: Sequence[int]) -> int:
    from globargs.wrap import hook

    compiler, words, variables = marshal.loads(job)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
    os.chdir(folder)
    os.environb.clear()
    os.environb.update(variables)
    del os.environ[relay.VARIABLE]  # The tool may run hooks too, which would wait for this job.
    return hook.stand_in(compiler, *words)
