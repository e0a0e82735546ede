# A state of fixed size, and both controls.
stages: [100, 1k, 10k, 30k, 100k, 1M]
queries: 100
budget: {time_s: 900}
options: {probe_s: 0}
systems:
  - null
  - recent
  - fast-weights
  - sketch-ring
