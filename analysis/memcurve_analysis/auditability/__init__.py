"""The auditability suite's samples, metrics and consistency checks."""
