"""Carrying out a plan: starting, measuring each cell, reading, resuming."""
