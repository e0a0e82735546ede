"""The nine questions and the frontier, answered from runs' manifests and measurements alone."""
