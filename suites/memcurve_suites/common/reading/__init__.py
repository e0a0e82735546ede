"""The reader and the judge that all systems share."""
