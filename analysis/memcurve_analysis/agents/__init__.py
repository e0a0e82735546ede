"""The agents suite: its samples, metrics, steps and fits."""
