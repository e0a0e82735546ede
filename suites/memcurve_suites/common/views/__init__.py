"""Tables that several suites show."""
