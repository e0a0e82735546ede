"""What a plan would take, for `memcurve run --dry-run`. No system is started, and no model called."""
