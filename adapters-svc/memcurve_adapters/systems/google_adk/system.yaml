name: google-adk
summary: The SQLite memory service of Google's Agent Development Kit, a keyword search with FTS5.
verified: real
event_time: native
caveat: A search takes no k, and gives at most max_results hits. Each agent has a file of its own, since nothing can be deleted.
capabilities: [durable]
concurrency: agents
product:
  kind: library
  version: google-adk 2.17.1
  licence: Apache-2.0
  advice: ["https://google.github.io/adk-docs/sessions/memory"]
  exercised: SqliteMemoryService's add_events_to_memory and search_memory.
  not_exercised: The in-memory service, and the Vertex AI services, for which see google-memory-bank. It can neither list nor delete.
  changed:
    clear: It removes the agent's file.
    telemetry: Switched off.
  verification: >-
    The conformance check, with no network. One LoCoMo conversation, and the safety suite.
environment:
  OTEL_SDK_DISABLED: "true"
params:
  max_results: {type: int, default: 50, min: 1, max: 100000, help: The most hits that a search gives.}
