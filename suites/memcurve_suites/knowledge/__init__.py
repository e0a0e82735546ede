"""The knowledge suite's tasks, and the agents that do them."""
