"""Telling formats apart by content, and reading and writing each."""

from globargs.model.module import Format, Module, check_size
from globargs.support.errors import Error

LLVM = ("bc", "ll")

_MAGIC: dict[bytes, Format] = {
    b"BC\xc0\xde": "bc",
    b"\xde\xc0\x17\x0b": "bc",
    b"\x03\x02\x23\x07": "spv",
    b"\x07\x23\x02\x03": "spv",
    b"__CLANG_OFFLOAD_BUNDLE__": "bundle",
    b"CCOB": "bundle",
}
BINARIES = (b"\x7fELF", b"!<arch>\n", b"!<thin>\n")
"""How the files start that only `inspect` looks into."""
_EXPECTED = "give it LLVM IR (.bc, .ll), SPIR-V (.spv, .spvasm) or a clang offload bundle"


def detect(data: bytes) -> Format:
    for magic, name in _MAGIC.items():
        if data.startswith(magic):
            return name
    if data.startswith(BINARIES):
        raise Error(
            f"is an {'ELF file' if data[0] == 0x7F else 'archive'}, not a device module",
            "compile with --offload-device-only, rebuild with `globargs wrap`, "
            "or use `globargs run`",
        )
    if not data:
        raise Error("is empty", "check the command that should have written it")
    check_size(len(data), "is text of")
    return _detect_text(plain_text(data))


def read(data: bytes, source: Format, llvm_version: int | None = None) -> Module:
    """Opens a single module, importing only the code for its format."""
    check_size(len(data), "has a module of")
    if source in LLVM:
        from globargs.llvm import module as llvm

        return llvm.read(data if source == "bc" else plain_text(data), source, llvm_version)
    from globargs.spirv.module import SpirvModule

    if source == "spvasm":
        from globargs.spirv.binary.validate import assemble

        data = assemble(plain_text(data))
    return SpirvModule(data)


def write(module: Module, output: Format, warnings: list[str]) -> bytes:
    if not module.is_spirv:
        from globargs.llvm.module import export

        return export(module, output, warnings)
    if output == "spvasm":
        from globargs.spirv.binary.validate import disassemble

        return disassemble(module.to_bytes())
    return module.to_bytes()


def is_device_module(data: bytes) -> bool:
    """Whether it is SPIR-V, or bitcode that is to become SPIR-V."""
    if _MAGIC.get(data[:4]) == "bc":
        from globargs.llvm import bitcode

        return bitcode.read_header(data).triple.startswith("spir")
    return _MAGIC.get(data[:4]) == "spv"


def device_entries(data: bytes) -> dict[int, bytes]:
    """The device modules of an offload bundle, by entry index."""
    from globargs.pipeline import bundle

    contents = (content for _, content in bundle.entries(data))
    return {index: content for index, content in enumerate(contents) if is_device_module(content)}


def plain_text(data: bytes) -> bytes:
    """Text as the LLVM and SPIR-V assemblers want it: no byte order mark, and LF line ends."""
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        data = data.decode("utf-16", "replace").encode()
    return data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _detect_text(text: bytes) -> Format:
    import re

    first = re.search(rb"^[ \t]*[^;\s].*", text, re.MULTILINE)
    line = first[0].strip() if first and b"\0" not in text else b""
    if re.match(rb"(%\S+\s*=\s*)?Op[A-Z]", line):
        return "spvasm"
    if re.match(rb"(source_filename|target|define|declare|attributes|module)\b|[%@$!].*=", line):
        return "ll"
    raise Error("is not a module that globargs knows", _EXPECTED)
