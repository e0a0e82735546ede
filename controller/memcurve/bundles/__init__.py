"""Writing, verifying and importing what a run leaves."""
