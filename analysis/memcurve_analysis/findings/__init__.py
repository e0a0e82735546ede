"""What suites need to answer the nine questions, from runs' manifests and measurements alone."""
