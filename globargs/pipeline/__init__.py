"""From a file's bytes to a module that fits a driver. Every entry point comes through here."""
