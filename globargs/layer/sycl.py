"""Whether a program from DPC++ would find rusticl. conda's DPC++ brings a loader of its own."""

import os
import shutil
from pathlib import Path

from globargs.support.names import printable

_SYSTEM_VENDORS = Path("/etc/OpenCL/vendors")


def status() -> str:
    """What `doctor` says."""
    compiler = shutil.which("icpx")
    if not compiler:
        return "SYCL: no icpx on PATH"
    own = Path(compiler).resolve().parents[1] / "etc/OpenCL/vendors"
    usual = own if own.is_dir() else _SYSTEM_VENDORS
    vendors = Path(os.environ.get("OCL_ICD_VENDORS") or usual)
    where = printable(str(vendors))
    if not _names_rusticl(vendors):
        remedy = f"set OCL_ICD_VENDORS={_SYSTEM_VENDORS}"
        if not _names_rusticl(_SYSTEM_VENDORS):
            remedy = f"install mesa-opencl-icd, and {remedy}"
        return (
            f"SYCL: DPC++'s loader takes its drivers from {where}, and rusticl is not there.\n"
            f"  A program will use another device without a word; {remedy}."
        )
    line = f"SYCL: DPC++'s loader finds rusticl through {where}"
    if os.environ.get("SYCL_DEVICE_ALLOWLIST"):
        return f"{line}\n  SYCL_DEVICE_ALLOWLIST is set and may hide it; if so, unset that"
    return line


def _names_rusticl(vendors: Path) -> bool:
    """A folder of .icd files, one such file, or a library. conda's loader reads subfolders too."""
    if not vendors.is_dir():
        return "rusticl" in vendors.name.lower()
    listed = [*vendors.glob("*.icd"), *vendors.glob("*/*.icd")]
    return any(b"RusticlOpenCL" in icd.read_bytes() for icd in listed if os.access(icd, os.R_OK))
