name: tantivy
summary: The search library Tantivy, with English stemming and BM25. One index for each agent.
verified: real
event_time: metadata
caveat: Every store is committed, and waits for the disk, so single writes are slow.
capabilities: [count, durable, filter, forget, idempotent, list, settle]
concurrency: reads
product:
  kind: library
  version: tantivy 0.27.0, the Python bindings
  licence: MIT
  advice: ["https://github.com/quickwit-oss/tantivy-py", "https://docs.rs/tantivy/0.16.1/tantivy/tokenizer/index.html"]
  exercised: A long-lived writer with a commit for each batch, the en_stem tokenizer, term and range queries, and deletion by term.
  not_exercised: Its query parser, phrases, fuzzy terms and facets.
  changed:
    index_option: Frequencies without positions, which only phrases need.
    reload_policy: Manual, after each commit, so that a store is searchable once it is acknowledged.
  verification: The conformance check and a kill. One LoCoMo conversation, and the safety suite.
  findings:
    - A forgotten event stays on the disk until its segment is merged, unless it had that segment to itself.
    - Its writer's threads share out a batch by chance, so of hits that tie at rank k, another run may give another.
params:
  open_indexes: {type: int, default: 8, min: 1, help: Indexes kept open at once. One that is being written has threads of its own.}
