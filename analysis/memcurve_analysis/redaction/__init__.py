"""Leaving users' text out of a run, by allow-list."""
