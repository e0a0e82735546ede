# The products that run a server, with no chat model.
stages: [100, 1k, 10k, 30k, 100k, 1M]
queries: 100
budget: {time_s: 330}
options: {probe_s: 0}
systems:
  - graphiti
  - hindsight
  - letta
  - mcp-memory
