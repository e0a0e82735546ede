# What a reader makes of keyword search, between no memory and the right events. First run `memcurve data locomo`.
workload: locomo
queries: 260
systems: [sqlite-fts, gold-evidence, null]
models:
  reader: HuggingFaceTB/SmolLM2-135M-Instruct
options:
  reading: {max_tokens: 32}
