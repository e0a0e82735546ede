"""Reading files: a module for each format, and what those share."""
