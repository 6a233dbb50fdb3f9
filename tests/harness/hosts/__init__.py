"""Programs that load a module and run its steps, in the protocol that runner.py describes."""
