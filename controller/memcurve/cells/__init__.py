"""Measuring one cell: starting its system, watching it, and recording its samples."""
