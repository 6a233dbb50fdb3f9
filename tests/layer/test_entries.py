"""A checksum catches damage. These entries have a right one, so only the range checks are left."""

import hashlib
import random
from pathlib import Path

import pytest

from globargs.layer.helper import wire
from globargs.layer.helper.wire import Allocation, Answer, Memory, Run
from globargs.model.target import Target
from tests.layer.conftest import SANITIZED, compile_c
from tests.support import tools

CHECKSUM = slice(16, 48)


def entry(memory=Memory.SVM, size=32, align=16, offset=8, field=8, target=0, place=(0, 16), log=""):
    device = wire.Device(memory, 0, 0, 0, Target("any", 8), "", "", ())
    request = wire.Request(wire.Kind.EXECUTABLE, wire.Origin.IL, device, None)
    run = Run(offset, bytearray(16), [(field, target, -1)])
    answer = Answer(
        wire.Verdict.FOR_LAYER,
        log=log,
        allocations=[Allocation(size, align, [run])],
        arguments={"k": [place], "j": []},
    )
    return wire.write_entry(bytes(32), request, answer)


@pytest.fixture(scope="module")
def accepted():
    folder = Path(wire.__file__).parents[1] / "c"
    units = [folder / name for name in ("entry.c", "blake2b.c", "sha256.c", "wire.c")]
    reader = compile_c("entries.c", *SANITIZED, "-I", folder, *units)

    def verdicts(entries):
        lines = [line.split() for line in tools.run(reader, stdin=wire.pack(entries)).splitlines()]
        assert [digest.decode() for _, digest in lines] == [
            wire.digest(data).hex() for data in entries
        ]
        return [verdict == b"1" for verdict, _ in lines]

    return verdicts


def test_each_range_is_checked(accepted):
    sound = [entry(), entry(offset=16), entry(place=(0, 31))]
    unsound = [
        *(entry(offset=17), entry(offset=-8), entry(field=9), entry(field=-1), entry(target=1)),
        *(entry(size=0), entry(size=-16), entry(align=0), entry(align=24), entry(memory=3)),
        *(entry(place=(1, 0)), entry(place=(0, 32)), entry(Memory.PLAIN_BUFFERS, place=(0, 0))),
        *(entry()[:size] for size in range(len(entry()))),
    ]
    assert accepted(sound + unsound) == [True] * len(sound) + [False] * len(unsound)


def test_the_checksum_of_early_releases_holds_at_any_length(accepted):
    sound = []
    for length in range(130):
        data = bytearray(entry(log="x" * length))
        data[CHECKSUM] = hashlib.sha256(data[CHECKSUM.stop :]).digest()
        sound.append(bytes(data))
    damaged = [data.replace(b"x\0", b"y\0") for data in (*sound[1:], entry(log="x"))]
    assert accepted(sound + damaged) == [True] * len(sound) + [False] * len(damaged)


def test_no_mutation_is_read_out_of_bounds(accepted):
    generator = random.Random(0)
    mutants = []
    for _ in range(5000):
        data = bytearray(entry())
        for _ in range(generator.randint(1, 3)):
            data[generator.randrange(8, len(data))] = generator.choice((0, 1, 7, 16, 128, 255))
        data[CHECKSUM] = wire.digest(data[CHECKSUM.stop :])
        mutants.append(bytes(data))
    assert set(accepted(mutants)) == {False, True}
