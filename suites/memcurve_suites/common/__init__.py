"""What suites share: storing, asking, the reader and the scenario engine."""
