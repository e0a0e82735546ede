"""Memories whose state has a fixed size, whatever the history."""
