"""The scaling suite: grow one history stage by stage, and measure at each."""
