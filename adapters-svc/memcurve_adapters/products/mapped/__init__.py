"""What the systems `mcp` and `http` share: a memory whose calls a plan maps."""
