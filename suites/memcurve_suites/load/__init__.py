"""The load suite: many calls at once, at a given history size."""
