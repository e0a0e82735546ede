"""The load suite's samples, verdicts and metrics."""
