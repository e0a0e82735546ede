# Every budget for tokens, and a small local reader at the first. First run `memcurve data longmemeval`.
suite: budget
workload: longmemeval
systems: [sqlite-fts]
models:
  reader: HuggingFaceTB/SmolLM2-135M-Instruct
options:
  budget: {read: [2k], controls: [no-memory]}
  reading: {max_tokens: 32}
