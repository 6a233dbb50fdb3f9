"""Questions about a module. Nothing here changes one."""
