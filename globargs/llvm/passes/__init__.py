"""The few repairs that cannot wait for SPIR-V. pipeline/order.py says which run, and why."""
