"""Read a shell command and its result. Nothing here runs anything."""
