"""One program in each of the three forms that a chipStar build goes through."""

from pathlib import Path

from tests.support import tools

HERE = Path(__file__).parent
FIRST_STEP = [105, 30, ord("i"), 0]
SECOND_STEP = [107, 31, ord("i"), 1]

_SIZES = {"counter": 8, "table": 32, "cursor": 8, "word": 8, "zeros": 8 << 20}
_SHARED = """
define internal spir_func void @body(P %out, P %cursor, P %word, P %zeros) {
  %ticket = call spir_func i64 @_Z6ticketv()
  store i64 %ticket, P %out, align 8
  %element = load ptr addrspace(4), P %cursor, align 8
  %old = atomicrmw add ptr addrspace(4) %element, i64 1 monotonic
  %out1 = getelementptr i64, P %out, i64 1
  store i64 %old, P %out1, align 8
  %text = load ptr addrspace(4), P %word, align 8
  %second = getelementptr i8, ptr addrspace(4) %text, i64 1
  %letter = load i8, ptr addrspace(4) %second, align 1
  %wide = zext i8 %letter to i64
  %out2 = getelementptr i64, P %out, i64 2
  store i64 %wide, P %out2, align 8
  %last = getelementptr i64, P %zeros, i64 1048575
  %count = atomicrmw add P %last, i64 1 monotonic
  %out3 = getelementptr i64, P %out, i64 3
  store i64 %count, P %out3, align 8
  ret void
}
define spir_kernel void @__chip_reset_non_symbols() {
  store i64 100, P @_ZZ6ticketvE4next, align 8
  ret void
}
"""
_INFO = """
define spir_kernel void @__chip_var_info_{name}(P %info) {{
  store i64 {size}, P %info, align 8
  %align = getelementptr inbounds i64, P %info, i64 1
  store i64 8, P %align, align 8
  %initialised = getelementptr inbounds i64, P %info, i64 2
  store i64 1, P %initialised, align 8
  ret void
}}
"""
_BIND = """
define spir_kernel void @__chip_var_bind_{name}(P %storage) {{
  %address = ptrtoint P %storage to i64
  store i64 %address, P @__chip_var_{name}, align 8
  ret void
}}
"""


def helpers(module, sizes):
    """An info kernel for each variable, and a bind kernel for each that has a holder."""
    added = ""
    for name, size in sizes.items():
        added += _INFO.format(name=name, size=size)
        if f"@__chip_var_{name} =" in module:
            added += _BIND.format(name=name)
    return _spelt_out(added)


def _spelt_out(code):
    return code.replace("P ", "ptr addrspace(1) ")


def text(form):
    """Form 2 or 3 as LLVM IR."""
    own = (HERE / f"form{form}.ll").read_text()
    sizes = _SIZES | ({"__chipspv_device_heap": 8} if form == 2 else {})
    return own + _spelt_out(_SHARED) + helpers(own, sizes)


def bitcode(form):
    if form == 1:
        return tools.compile_hip((HERE / "form1.hip").read_text())
    return tools.llvm_as(text(form))
