"""Answer a reader: which tasks, which one, and its evidence. The commands and MCP all ask here."""
