"""The words of a module: finding instructions, and patching them where they lie."""
