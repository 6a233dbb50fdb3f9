"""LLVM bitcode and IR. The module is rewritten as text, with LLVM itself to read and write it."""
