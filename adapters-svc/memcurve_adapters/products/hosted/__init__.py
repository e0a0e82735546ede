"""What the clients of hosted services share."""
