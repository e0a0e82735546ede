"""The coding suite's own steps: timing a write until it is found, and a model that drives the memory."""
