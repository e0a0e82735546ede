"""The scenario engine, which all suites of scenarios share."""
