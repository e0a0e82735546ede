# Products that take a second or more for a call.
stages: [100, 1k, 10k, 30k, 100k, 1M]
queries: 100
budget: {time_s: 600}
options: {probe_s: 0}
systems:
  - cognee
  - hippo
