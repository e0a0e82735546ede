# How many calls a second each design takes, at 10,000 events. See methodology/load.md.
suite: load
systems: ["null", recent, sqlite-fts, fast-weights]
stages: [10k]
options:
  load: {p99_ms: 100}
