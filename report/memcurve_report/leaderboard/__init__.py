"""A static site that ranks the systems of several runs."""
