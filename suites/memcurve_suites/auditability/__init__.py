"""The auditability suite: six abilities, each earned by behaviour."""
