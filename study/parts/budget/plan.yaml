# The same number of tokens for every system. LoCoMo's turns are short, so k is large and the budgets are small.
suite: budget
workload: locomo
no_text: true
queries: 500
k: 100
budget: {time_s: 300}
options:
  budget: {budgets: [250, 500, 1k, 2k]}
systems:
  - fast-weights
  - sketch-ring
  - sqlite-fts
  - file-vector
  - {name: vector+bm25, fuse: [file-vector, sqlite-fts]}
