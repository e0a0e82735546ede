"""Holding a text against an expected value: the one way for answers, hits, checks and choices."""
