"""The process that the layer starts: a request on stdin, an entry on stdout and in the cache.

It runs as `python -I -S main.py CACHE`, so that nothing of the application's is imported.
"""

import hashlib
import sys
from pathlib import Path


def main() -> None:
    sys.path.append(str(Path(__file__).absolute().parents[3]))
    from globargs.layer import cache
    from globargs.layer.helper import serve, wire

    data = sys.stdin.buffer.read()
    key = hashlib.sha256(data).digest()
    request = wire.read_request(data)
    answer = serve.answer(request)
    entry = wire.write_entry(key, request, answer)
    if answer.files is not None:
        cache.store(Path(sys.argv[1], key.hex()), entry)
        cache.trim(Path(sys.argv[1]))
    sys.stdout.buffer.write(entry)


if __name__ == "__main__":
    main()
