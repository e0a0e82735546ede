name: mempalace
summary: MemPalace's verbatim drawers in Chroma, found by vector and reordered with BM25.
verified: real
event_time: none
caveat: All of an agent's drawers are in one room, and it takes no event time. It shortens a question of over 200 characters.
models: [embeddings]
capabilities: [durable, forget, list]
fault: Breaks `any-text`, since it refuses a text that is blank or holds a NUL.
environment:
  MEMPALACE_PALACE_PATH: "{data}/palace"
  MEMPALACE_CONFIG_DIR: "{data}/config"
  MEMPALACE_BACKEND: chroma
  MEMPALACE_EMBEDDING_MODEL: openai-compat
  MEMPALACE_EMBEDDING_API_URL: "{models_url}"
  MEMPALACE_EMBEDDING_API_MODEL: default
  MEMPALACE_EMBEDDING_API_KEY: unused
  ANONYMIZED_TELEMETRY: "False"
# Our summary of the protocol that its MCP server gives.
instructions: >-
  Check the memory before you say anything about a person, a project or the past, and do not guess. If a search gives
  too little, widen it. At a session's end, record what happened and what you learned. When a fact changes, replace
  its old value.
product:
  kind: library
  version: 3.11.0
  licence: MIT
  advice: ["https://github.com/MemPalace/mempalace"]
  exercised: The functions behind its tools add_drawer, search and delete_by_source. Listing and clearing go to its collection.
  not_exercised: Its miners, rooms, closets, knowledge graph and diary, and the MCP transport.
  changed:
    MEMPALACE_EMBEDDING_MODEL: The gateway's model, in place of a MiniLM that it downloads.
  verification: >-
    The real package, locally. It took the conformance check and a kill, and ran one LoCoMo conversation with real
    embeddings. It ran the safety suite.
  findings:
    - A text that a room already holds makes no second drawer, so only the first event is ever found.
    - A search gives at most 100 hits, and a larger k is refused here.
    - A long text is cut into several drawers, each a hit of its own.
