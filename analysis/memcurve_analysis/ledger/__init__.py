"""The ledger: what each system, and the reading of its hits, spent on chat models."""
