"""Quality floors: the smallest context that meets one, and what it saves."""
