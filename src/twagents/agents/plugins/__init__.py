"""The ways in for a user's memory: a class, another interpreter, or an MCP server."""
