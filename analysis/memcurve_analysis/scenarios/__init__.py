"""What the scenario engine observes, and what follows from it in any suite."""
