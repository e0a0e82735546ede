# Many agents in pgvector: one graph for all, with and without iterative scan, and a partition for each.
suite: agents
queries: 100
budget: {time_s: 720}
options: {agents: [1, 10, 100, 1k, 10k], events_per_agent: 5, idle_s: 1}
systems:
  - {name: pg-hnsw-iterative, use: pg-hnsw, params: {search: index, iterative_scan: relaxed_order}}
  - {name: pg-hnsw-one-pass, use: pg-hnsw, params: {search: index, iterative_scan: "off"}}
  - {name: pg-hnsw-partitioned, use: pg-hnsw, params: {layout: per_agent}}
