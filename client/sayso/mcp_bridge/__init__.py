"""`sayso mcp`: the gateway's tools, for MCP clients that speak only stdio."""
