"""Errors, names, files and child processes. Nothing here knows what a module is."""
