"""The Model Context Protocol at `/mcp`: the API's routes, as tools for models."""
