"""The pages of the study, as a pure function of what was kept."""
