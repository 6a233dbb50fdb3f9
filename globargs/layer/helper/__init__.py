"""The process that the layer starts for a program it has not seen. wire.py has their protocol."""
