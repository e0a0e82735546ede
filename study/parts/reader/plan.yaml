# What a small reader makes of the hits, between no memory and the right events.
workload: locomo
no_text: true
queries: 120
budget: {time_s: 300}
models:
  reader: HuggingFaceTB/SmolLM2-135M-Instruct
options:
  probe_s: 0
  reading: {max_tokens: 32}
systems: [null, fast-weights, sqlite-fts, gold-evidence]
