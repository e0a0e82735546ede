"""What to measure: reading a plan, checking it, and resolving its systems."""
