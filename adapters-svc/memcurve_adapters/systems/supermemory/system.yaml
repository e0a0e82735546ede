name: supermemory
summary: Supermemory's hosted service, searching chunks of the events.
verified: client only
modes_off: {no extraction: {extract: false}}
event_time: native
caveat: >-
  A hosted service, whose client has been tested against a stand-in alone. Times include the network and waits for its
  quota. Its own models are outside the ledger, and RAM and disk are not measurable.
capabilities: [settle, list, forget]
concurrency: all
key_env: [MEMCURVE_SUPERMEMORY_KEY]
product:
  kind: hosted
  version: supermemory 5.0.1, API v5
  licence: proprietary service; the SDK is Apache-2.0
  host: api.supermemory.ai
  advice:
    - https://supermemory.ai/docs/v5/api-reference/ingest
    - https://supermemory.ai/quickstart
  exercised: A namespace for each agent. Adding documents in batches, and deleting them; its default hybrid search; listing chunks or memories.
  not_exercised: Profiles, reranking, query rewriting, connectors, and the self-hosted program.
  changed:
    task_type: superrag in the bare variant, which then makes no memories.
    dreaming: instant in supermemory-extract, since by default memories come minutes late. It is billed extra.
    forget: With extract, it can delete only a whole conversation, so the other turns are added again.
    threshold: 0, since weak hits that are dropped would read as abstention.
    max_retries: 0, since the SDK would repeat a write that may have been done. A 429 is waited out all the same.
    blank text: A blank event is not sent, and a blank question gets no hits.
    k: Above 100 a question is refused.
  verification: >-
    The real SDK against a stand-in that enforces the key and paging, and answers 429. Never against the service. Its
    limits on size and rate are not known for API v5, and 100 hits or items a page is assumed.
  findings:
    - The service takes an event that is a bare URL for a link, and stores what it finds there.
params:
  extract: {type: bool, default: false, help: "Has memories extracted, and searches those too."}
  unit: {type: str, default: session, choices: [event, exchange, session], help: "With extract, how much it is given at a time."}
  endpoint: {type: url, default: "", help: "A stand-in's URL, in place of the service's own."}
  wait_s: {type: float, default: 1800, min: 0.1, help: "The longest wait for a quota, or for indexing to advance."}
  poll_s: {type: float, default: 1, min: 0, help: "The pause between looks at the indexing, which it may add to settle_s."}
variants:
  supermemory-extract:
    concurrency: agents
    extract: true
    summary: Supermemory's hosted service, searching the memories that it extracts from each session, and its passages.
