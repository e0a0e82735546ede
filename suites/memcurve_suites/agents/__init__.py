"""The agents suite: add agents to one system step by step, and measure at each."""
