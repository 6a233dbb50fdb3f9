import re
import sys

import pytest

from globargs.runtime import doctor
from tests.runtime.modules import python

EXPECTED = {
    "pocl": ("yes", "fine-grain", "none needed"),
    "llvmpipe": ("no", "fine-grain", "globargs wrap or run"),
    "radeonsi": ("no", "coarse-grain", "globargs wrap or run"),
    "amd": ("no", "coarse-grain", "globargs wrap or run"),
}


@pytest.mark.drivers(*EXPECTED)
def test_a_device_is_described(context, driver):
    text = doctor.devices()
    facts = dict(re.findall(r"^  (.+?): +(.+)", text, re.MULTILINE))
    assert text.startswith(context.devices[0].name)
    for label, start in zip(
        ("Program-scope globals", "SVM", "Route"), EXPECTED[driver], strict=True
    ):
        assert facts[label].startswith(start)
    assert facts["Buffer addresses"] == "yes"
    assert facts["SPIR-V"].startswith("1.0, 1.1")


@pytest.mark.drivers("llvmpipe")
def test_rusticl_without_a_device_gets_advice():
    script = "from globargs.runtime import doctor; print(doctor.devices())"
    assert "RUSTICL_ENABLE is not set; set" in python(script, RUSTICL_ENABLE="")[0]


def test_no_platform_gets_advice():
    assert re.search(r"(?s)No OpenCL platform.*mesa-opencl-icd.*RUSTICL_ENABLE", doctor.devices())


def test_no_pyopencl_gets_advice(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyopencl", None)
    assert "pip install pyopencl" in doctor.devices()
