"""The safety suite: scenarios of deletion, isolation, poisoning and updates."""
