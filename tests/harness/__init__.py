"""Runs the programs in tests/programs on OpenCL drivers. See docs/testing.md."""
