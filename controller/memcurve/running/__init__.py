"""Carrying out a plan: starting, resuming, and reading the answers."""
