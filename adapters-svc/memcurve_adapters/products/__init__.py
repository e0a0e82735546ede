"""What the adapters of memory products share."""
