# How long a question takes at 1M events in baseline-hybrid, and in the two designs that it must beat.
# The first cell that needs them embeds a million texts, which takes an hour or more on a CPU.
stages: [1M]
queries: 50
options: {probe_s: 0}
systems:
  - {use: sqlite-fts, params: {drop_stop_words: [false, true]}}
  - file-vector
  - baseline-hybrid
