name: memforge
summary: Your own build of MemForge, with each event consolidated verbatim into PostgreSQL, and hybrid search.
verified: real
modes_off: {no summaries: {mode: concat}}
event_time: native
caveat: >-
  Events become searchable when they are consolidated, which the lab counts as settling. At a url, the server's own
  settings and models hold, and its model calls are not metered.
models: [embeddings]
capabilities: [settle, list, durable]
concurrency: all
fault: >-
  Breaks `any-text`: it refuses an empty text or query, and fails on a NUL character and on a body above 100 kB.
product:
  kind: from source
  version: 3.7.0 at commit 16e2f15
  licence: MIT
  advice: ["https://github.com/salishforge/memforge"]
  exercised: add, consolidate, stats, query, export and clear.
  not_exercised: Sleep cycles, reflection, the entity graph's routes, shared pools, re-ranking, and the Redis cache.
  changed:
    CONSOLIDATION_INNER_BATCH_SIZE: 1 as in its maker's standalone image, where the default joins 50 events into one memory.
    EMBEDDING_PROVIDER: The gateway, where the default is none.
    RATE_LIMIT_MAX: Off, where the default is 100 calls a minute.
    REDIS_URL: None, so that it reaches no Redis that happens to run on the machine.
    NODE_ENV: Not production, in which it refuses a model at a private address.
    address: Loopback, through a preloaded script, since it has no such setting.
  verification: >-
    A checkout, compiled with esbuild, passes the check but for its fault in both variants. It has run LoCoMo's conv-30 and the
    safety suite, and 50 events with the scripted model. No image was run, and a url only against a stand-in.
  findings:
    - It cannot delete one memory. Clear only archives, and the text stays readable in the cold tier.
    - An event whose text equals that of one not yet consolidated is dropped, with its id.
    - A failed embedding is only logged, and the memory is kept without a vector.
    - A failed summary is only logged, and the events are joined instead. The adapter makes that an error.
one_of: [path, image, url]
needs:
  - {backend: postgres, given: [path]}
  - {backend: ./server, given: [path, image]}
params:
  path: {type: path, default: "", help: "A checkout of salishforge/memforge, after `npm ci && npm run build`."}
  image: {type: image, default: "", help: An image built from its Dockerfile.standalone.}
  url: {type: url, default: "", help: "A running server. Name the variable with its MEMFORGE_TOKEN as token_env."}
  mode: {type: str, default: concat, choices: [concat, summarize], help: How events are consolidated. Use memforge-extract.}
  batch: {type: int, default: 1, min: 1, max: 500, help: The events that are consolidated into one memory.}
  dimensions: {type: int, default: 384, min: 1, help: "Those of the embedding model, which MemForge must be told."}
variants:
  memforge-extract:
    summary: Your own build of MemForge, with a chat model that summarises each 50 events into one memory.
    verified: real, scripted model
    models: [embeddings, chat]
    caveat: >-
      A memory stands for up to 50 events, and spends a rank on each, so figures by event id are low by construction.
      At a url, the server's own settings and models hold, and its model calls are not metered.
    mode: summarize
    batch: 50
