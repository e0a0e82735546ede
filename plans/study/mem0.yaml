# mem0, storing each event verbatim.
stages: [100, 1k, 10k, 30k, 100k, 1M]
queries: 100
budget: {time_s: 1500}
options: {probe_s: 0}
systems:
  - mem0
