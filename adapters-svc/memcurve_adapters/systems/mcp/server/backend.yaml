name: mcp
summary: The user's own image of an MCP server that speaks Streamable HTTP at /mcp.
ports: {}
role: payload
