# What one more agent costs, in the systems that need no model.
suite: agents
queries: 100
repeats: 3
budget: {time_s: 300}
options: {agents: [1, 10, 100, 1k, 10k], events_per_agent: 5, idle_s: 1}
systems: [null, sqlite-fts, fast-weights]
