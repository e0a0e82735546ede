"""The budget suite: freeze each ranking once, and pack it to fixed numbers of tokens."""
