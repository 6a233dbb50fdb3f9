"""`inspect` on what DPC++ links."""

import json

import pytest

from globargs.pipeline import sycl_images
from globargs.support.errors import Error
from tests.support import tools
from tests.sycl import dpcpp


def inspect(path):
    done = tools.cli("inspect", "--target", "rusticl", "--json", path)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def library(name, *flags):
    return dpcpp.link(name, "O2", "-shared", *flags, dpcpp.unit("constants", "O2"))


def test_every_module_of_a_program_is_found():
    report = inspect(dpcpp.program("O2"))
    assert all(module["kernels"] for module in report["modules"])
    kernels = " ".join(kernel["name"] for kernel in report["kernels"])
    for name in ("ranges", "doubles", "specialisation", "check_required_sizeILi32"):
        assert name in kernels
    assert {"stride", "counter"} <= {variable["name"] for variable in report["globals"]}
    assert report["obstacles"] == []


def test_a_library_is_read_the_same_when_compressed():
    plain, compressed = library("plain.so"), library("compressed.so", "--offload-compress")
    assert b"\x03\x02\x23\x07" not in compressed.read_bytes()
    assert len(inspect(plain)["kernels"]) == 2
    assert inspect(compressed) == inspect(plain)
    verdict = tools.cli("inspect", "--target", "rusticl", plain).stdout
    assert verdict.endswith(b"It will run on rusticl under `globargs run`.\n")


def test_a_compressed_module_that_is_cut_short_is_refused():
    import zstandard

    whole = zstandard.compress(bytes(range(256)))
    assert list(sycl_images.split(whole + bytes(5) + whole)) == [bytes(range(256))] * 2
    with pytest.raises(Error, match="cannot be decompressed"):
        list(sycl_images.split(whole[:-9]))
