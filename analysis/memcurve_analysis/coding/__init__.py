"""The coding suite's samples, metrics and scores."""
