# What one more agent costs, up to 10,000, and what a shared index does to recall. See methodology/agents.md.
suite: agents
options:
  agents: [1, 10, 100, 1k, 10k]
  events_per_agent: 10
budget: {time_s: 3600}
systems:
  - sqlite-fts
  - fast-weights
  # Left to itself, the planner searches so few rows exactly, and HNSW would go unmeasured.
  - {name: pg-hnsw-shared, use: pg-hnsw, params: {search: index, iterative_scan: ["off", relaxed_order]}}
  - {name: pg-hnsw-partitioned, use: pg-hnsw, params: {search: index, layout: per_agent}}
