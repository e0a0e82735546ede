"""The scripted model: a deterministic program that stands in for a language model in tests."""
