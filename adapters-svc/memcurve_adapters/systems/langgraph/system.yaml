name: langgraph
summary: LangGraph's long-term memory store, with semantic search over each event's text.
verified: real
event_time: metadata
caveat: >-
  PostgresStore has one HNSW index for all namespaces. Where the planner uses it, a search sees at most pgvector's 40
  candidates, of all agents together, and can give fewer than k hits.
models: [embeddings]
capabilities: [list, forget, durable]
fault: "Breaks `any-text`: PostgresStore keeps values as jsonb, which cannot hold a NUL character."
product:
  kind: library
  version: langgraph 1.3.6, langgraph-checkpoint-postgres 3.2.0
  licence: MIT
  advice: ["https://docs.langchain.com/oss/python/langgraph/stores"]
  exercised: Batched puts and deletes, and search, with a namespace for each agent and the event's id as the key.
  not_exercised: Checkpointers, filters, TTLs, and the SQLite store, which needs a Python that can load SQLite extensions.
  changed:
    fields: Only the text is embedded, not the whole value with its time and source.
    tracing: Switched off.
  verification: >-
    The conformance check, with no network, on both stores. One LoCoMo conversation with MiniLM on PostgreSQL, with
    file-vector's recall, and the safety suite.
environment:
  LANGSMITH_TRACING: "false"
  LANGSMITH_TRACING_V2: "false"
  LANGCHAIN_TRACING: "false"
  LANGCHAIN_TRACING_V2: "false"
needs:
  - {backend: postgres, when: {store: postgres}}
params:
  store:
    type: str
    default: postgres
    always_named: true
    choices: [postgres, memory]
    help: PostgresStore with pgvector, which LangGraph advises for production, or InMemoryStore.
