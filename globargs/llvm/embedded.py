"""llvm-dis and llvm-as on llvmlite. This runs as a child, because bad input can abort LLVM."""

import sys


def main() -> None:
    import llvmlite.binding as llvm

    data = sys.stdin.buffer.read()
    try:
        if sys.argv[1] == "version":
            output = str(llvm.llvm_version_info[0]).encode()
        elif sys.argv[1] == "disassemble":
            module = llvm.parse_bitcode(data)
            output = str(module).encode()
        else:
            module = llvm.parse_assembly(data.decode("utf-8", "replace"))
            module.verify()
            output = module.as_bitcode()
    except (RuntimeError, UnicodeError) as error:
        lines = str(error).replace("<string>:", "").splitlines()
        sys.exit("\n".join(line for line in lines if not line.endswith("parsing error")))
    sys.stdout.buffer.write(output)
