"""The read-only MCP server. It takes ids, never paths, and sends nothing that was not asked for."""
