"""The budget suite: frozen rankings, packed to fixed numbers of tokens."""
