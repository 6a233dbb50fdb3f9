"""What `doctor` says about DPC++'s own loader."""

import os

import pytest

from tests.support import tools
from tests.sycl import dpcpp


def doctor(**variables):
    path = os.pathsep.join([os.environ["PATH"], str(dpcpp.PREFIX / "bin")])
    environment = {name: value for name, value in os.environ.items() if name != "OCL_ICD_VENDORS"}
    return tools.cli("doctor", env=environment | {"PATH": path} | variables).stdout.decode()


def test_a_loader_that_has_only_intels_driver_is_explained():
    said = doctor()
    assert f"from {dpcpp.PREFIX / 'etc/OpenCL/vendors'}, and rusticl is not there" in said
    assert "set OCL_ICD_VENDORS=/etc/OpenCL/vendors" in said


@pytest.mark.parametrize("allowed", ["", "BackendName:level_zero"])
def test_a_loader_that_has_rusticl(tmp_path, allowed):
    (tmp_path / "mesa.icd").write_text(f"{tmp_path}/absent/libRusticlOpenCL.so.1\n")
    said = doctor(OCL_ICD_VENDORS=str(tmp_path), SYCL_DEVICE_ALLOWLIST=allowed)
    assert f"finds rusticl through {tmp_path}" in said
    assert ("SYCL_DEVICE_ALLOWLIST is set" in said) == bool(allowed)
