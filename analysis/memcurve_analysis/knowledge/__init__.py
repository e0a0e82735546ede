"""The knowledge suite's metrics, samples and scores."""
