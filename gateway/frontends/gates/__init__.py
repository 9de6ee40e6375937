"""Gates: serving another MCP server's tools, and calling each only once people approve."""
