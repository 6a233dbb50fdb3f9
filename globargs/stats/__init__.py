"""Reads what the AMD compiler makes of a module."""
