# mem0, storing each event verbatim. A million events would take it about three hours.
stages: [100, 1k, 10k, 30k, 100k, 1M]
queries: 100
budget: {time_s: 1500}
options: {probe_s: 0}
systems:
  - {use: mem0, until: 100k}
