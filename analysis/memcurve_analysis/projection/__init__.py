"""What a size that nobody measured would cost, by the laws of the sizes that were. docs/estimate.md has the rules."""
