"""The repairs. pipeline/order.py says which run, and in what order."""
