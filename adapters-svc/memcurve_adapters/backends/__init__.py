"""Servers that systems need. Each folder has backend.yaml, a Compose file and a local recipe."""
