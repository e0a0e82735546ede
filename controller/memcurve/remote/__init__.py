"""A lab that is called over REST: its client, and what both sides share."""
