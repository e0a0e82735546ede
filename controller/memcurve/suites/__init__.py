"""What the controller does for each suite."""
