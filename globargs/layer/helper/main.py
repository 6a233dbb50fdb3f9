"""The process that the layer starts. It answers requests on a socket, and fills the cache.

It runs as `python -I -S main.py CACHE`, so that nothing of the application's is imported.
"""

import contextlib
import os
import select
import sys
from pathlib import Path

_SOCKET = 0
_IDLE_SECONDS = 60  # It then gives its memory back, and the layer starts another if need be.


def _detach() -> None:
    """The application must not wait for us as for its child, nor for us to close its pipes."""
    if os.fork():
        os._exit(0)
    for descriptor in map(int, os.listdir("/proc/self/fd")):
        with contextlib.suppress(OSError):  # One was the listing's own.
            if descriptor > 2 and os.get_inheritable(descriptor):
                os.close(descriptor)


def _entry(data: bytes, folder: Path) -> bytes:
    from globargs.layer import cache
    from globargs.layer.helper import serve, wire

    key = wire.digest(data)
    request = wire.read_request(data)
    answer = serve.answer(request)
    entry = wire.write_entry(key, request, answer)
    if answer.files is not None:
        cache.store(folder / key.hex(), entry)
    return entry


def main() -> None:
    _detach()
    sys.path.append(str(Path(__file__).absolute().parents[3]))
    from globargs.layer import cache
    from globargs.layer.helper import channel

    folder, is_trimmed = Path(sys.argv[1]), False
    with contextlib.suppress(channel.Closed):
        while select.select([_SOCKET], [], [], _IDLE_SECONDS)[0]:
            channel.enter(channel.receive(_SOCKET))
            entry = _entry(channel.receive(_SOCKET), folder)
            os.chdir("/")
            channel.send(_SOCKET, entry)
            if not is_trimmed:
                cache.trim(folder)
                is_trimmed = True
    os._exit(0)


if __name__ == "__main__":
    main()
