"""The start of every hook. It hands the job to the standby, or else does the job itself.

A compiler runs it three times for each file, so it imports next to nothing.
"""

import _socket
import gc
import marshal
import os
import sys

VARIABLE = "GLOBARGS_WRAP_STANDBY"


def address(descriptor: int) -> str:
    """It differs if a program in between has reused the descriptor, or has made a sandbox."""
    files = (os.fstat(descriptor), os.stat("/proc/self/ns/mnt"), os.stat("/"))
    return ":".join([str(descriptor), *(str(file.st_ino) for file in files)])


def has_streams() -> bool:
    """In place of a closed one, a descriptor of ours would be read or written."""
    return None not in (sys.stdin, sys.stdout, sys.stderr)


def main() -> None:
    gc.disable()
    if status := _relayed():
        os._exit(status[0])
    from globargs.wrap import hook

    os._exit(hook.stand_in(os.getppid(), *sys.argv[1:]))


def _relayed() -> bytes:
    """The job's status, or nothing if no standby finished it."""
    if not (known := os.environ.get(VARIABLE)) or not has_streams():
        return b""
    job = marshal.dumps((os.getppid(), sys.argv[1:], dict(os.environb)))
    try:
        if address(descriptor := int(known.partition(":")[0])) != known:
            return b""
        answer, answering = os.pipe()
        handed = (answering, os.open(".", os.O_PATH), 0, 1, 2)
        rights = b"".join(each.to_bytes(4, sys.byteorder) for each in handed)
        _socket.socket(fileno=descriptor).sendmsg(
            [job], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, rights)]
        )
    except OSError:
        return b""
    os.close(answering)
    return os.read(answer, 1)
