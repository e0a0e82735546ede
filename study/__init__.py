"""The published study: measuring its parts, and building its pages. None of this is in the wheel."""
