"""Running the parts of the study, and keeping their results."""
