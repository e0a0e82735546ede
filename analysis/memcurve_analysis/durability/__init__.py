"""The durability suite's samples, metrics and verdicts."""
