name: basic-memory
summary: Basic Memory's Markdown notes, indexed in SQLite and found by full text and vector together.
verified: real
python: "3.12"
event_time: native
caveat: Each event is a note, titled with its first words. In use a model writes the notes, with observations and links.
fault: >-
  Breaks `any-text`: the check's longest query kept its database busy for over five minutes, so the adapter refuses one above 5,000 characters.
models: [embeddings]
capabilities: [durable, forget, list, settle]
environment:
  BASIC_MEMORY_CONFIG_DIR: "{data}/config"
  BASIC_MEMORY_HOME: "{data}/notes/main"
  BASIC_MEMORY_FORCE_LOCAL: "true"
  BASIC_MEMORY_EXPLICIT_ROUTING: "true"
  BASIC_MEMORY_NO_PROMOS: "1"
  BASIC_MEMORY_AUTO_UPDATE: "false"
  BASIC_MEMORY_LOGFIRE_ENABLED: "false"
  BASIC_MEMORY_PERMALINKS_INCLUDE_PROJECT: "false"
  BASIC_MEMORY_DEFAULT_SEARCH_TYPE: hybrid
  BASIC_MEMORY_SEMANTIC_EMBEDDING_PROVIDER: openai
  BASIC_MEMORY_SEMANTIC_EMBEDDING_MODEL: default
  BASIC_MEMORY_SEMANTIC_EMBEDDING_API_BASE: "{models_url}"
  BASIC_MEMORY_SEMANTIC_EMBEDDING_API_KEY: unused
  FASTMCP_CHECK_FOR_UPDATES: "off"
  LOGFIRE_IGNORE_NO_CONFIG: "1"
params:
  min_similarity:
    type: float
    default: 0
    min: 0
    max: 1
    help: The least similarity of a hit by vector. Its own default is 0.55.
product:
  kind: library
  version: 0.24.1
  licence: AGPL-3.0-or-later
  advice: [https://pypi.org/project/basic-memory/0.24.1/]
  exercised: Its MCP tools write_note, search_notes and delete_note, with a project for each agent. It has no call for a batch.
  not_exercised: Observations, relations and build_context, its reranker (off by default), PostgreSQL, its cloud, and a transport.
  changed:
    semantic_embedding_provider: The gateway's model, in place of a bge-small that it downloads.
    semantic_min_similarity: 0, since its 0.55 goes with bge-small, and each model has a scale of its own.
    permalinks_include_project: Off, since a permalink is embedded with its note, and a project's name is a hash here.
    telemetry and updates: Switched off.
  verification: The real package, under the local launcher.
