"""Reading and judging what a run has stored."""
