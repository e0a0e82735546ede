name: mem0
summary: Mem0's open-source SDK, storing each event verbatim.
verified: real
modes_off: {no extraction: {extract: false}}
event_time: metadata
caveat: >-
  retriever=base is what `pip install mem0ai` gives: no lemmas, no entities, and on Qdrant no keyword search.
  vector_store=embedded is mem0's default, a scan in Python that Qdrant advises against above 20,000 points.
models: [embeddings]
capabilities: [list, forget, explain, history, durable, filter]
concurrency: all
product:
  kind: library
  version: mem0ai 2.2.1
  licence: Apache-2.0
  advice:
    - https://docs.mem0.ai/core-concepts/memory-operations/add.md
    - https://docs.mem0.ai/migration/oss-v2-to-v3
  exercised: add, search with filters and score details, get_all, history, delete and delete_all, with a user for each agent.
  not_exercised: The hosted platform, rerankers, update, expiry, agent and run scopes, and the other vector stores.
  changed:
    infer: Set to false, except in mem0-extract, so that no chat model is needed.
    threshold: 0 in place of 0.1, which drops weak hits and would read as abstention.
    role: Every source but the assistant is sent as the user, since mem0 drops other roles. The source is in the metadata.
    prompt: One custom instruction gives the day of the messages, since the open-source SDK refuses a timestamp.
    metadata: Each fact of an exchange is filed under the event whose words it shares most. If it shares none, it names no event.
    blank queries: They get no hits, where mem0 raises an error.
    telemetry: Switched off.
  verification: >-
    The conformance check, with no network, for both variants on embedded Qdrant and for the full retriever on pgvector.
    One LoCoMo conversation with MiniLM under both launchers, with file-vector's recall, and the safety suite. The same
    conversation with the full retriever on pgvector. mem0-extract took 50 of its turns with the scripted model; no real
    chat model was run. Not run: a Qdrant server, and the full retriever on either kind of Qdrant.
  findings:
    - Deleted text stays in history.db, and history() still gives it.
    - A reply of the model that cannot be parsed is only logged, and nothing is stored. The adapter makes that an error.
    - The open-source SDK refuses a timestamp, and its prompt has words such as "yesterday" resolved against the day of the run.
    - On pgvector, the keyword search finds only memories that hold every lemma of the question.
    - Only extraction links entities, so verbatim memories get no entity boost even from the full retriever.
    - On pgvector, a text with a NUL character cannot be stored, which breaks the rule any-text.
environment:
  MEM0_TELEMETRY: "False"
  MEM0_DIR: "{data}/mem0"
  OPENAI_BASE_URL: "{models_url}"
  OPENAI_API_KEY: unused
  # Either would lead mem0 past the gateway.
  OPENAI_API_BASE: ""
  OPENROUTER_API_KEY: ""
  HF_HUB_OFFLINE: "1"
needs:
  - {backend: qdrant, when: {vector_store: qdrant}}
  - {backend: postgres, when: {vector_store: pgvector}}
params:
  vector_store:
    type: str
    default: embedded
    always_named: true
    choices: [embedded, qdrant, pgvector]
    help: Qdrant's client in its local mode, a Qdrant server, or PostgreSQL with pgvector's HNSW.
  retriever:
    type: str
    default: base
    always_named: true
    choices: [base, full]
    help: With full, spaCy's lemmas and entities, and BM25 on Qdrant. Its files are downloaded on first use.
  extract: {type: bool, default: false, help: Has the chat model extract facts from the events. Use mem0-extract.}
  unit: {type: str, default: exchange, choices: [event, exchange, session], help: "What one extraction is given, within a batch of 10 events."}
variants:
  mem0-extract:
    summary: Mem0's open-source SDK, with a chat model that extracts facts from each exchange.
    verified: real, scripted model
    models: [embeddings, chat]
    caveat: >-
      A user's message and its replies are one call of add, with a prompt of about 35 kB. A fact is credited to the one
      whose words it shares most. retriever=base is what `pip install mem0ai` gives, without spaCy or BM25.
    concurrency: agents
    extract: true
