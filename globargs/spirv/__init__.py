"""Reading and rewriting SPIR-V, with the standard library alone. See docs/spirv.md."""
