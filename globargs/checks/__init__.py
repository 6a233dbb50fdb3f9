"""Checks of the values that a device computes, for `doctor --test` and for the sweep.

A case in `cases/` writes a little SPIR-V and says what it must compute. `batch` joins many into one
kernel, `device` runs that in a child process under the layer, and `sweep` gives each a result.
"""
