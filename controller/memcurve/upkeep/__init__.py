"""Looking after a lab's machine and its home."""
