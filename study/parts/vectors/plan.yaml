# Exact vector search. Its first cell embeds the million texts, which later parts find in the cache.
stages: [100, 1k, 10k, 30k, 100k, 1M]
queries: 100
repeats: 3
budget: {time_s: 600}
options: {probe_s: 0}
systems:
  - file-vector
  - file-vector-filter
