name: agno
summary: Agno's user memories in SQLite, stored verbatim. A search gives the newest, whatever the question.
verified: real
modes_off: {no extraction: {extract: false}}
event_time: native
caveat: Agno has no search without a chat model, so its recall is that of the last k events. It reads all of a user's memories for each.
capabilities: [list, forget, durable]
concurrency: agents
product:
  kind: library
  version: agno 3.1.10
  licence: Apache-2.0
  advice: ["https://docs.agno.com/memory/working-with-memories/memory-creation"]
  exercised: MemoryManager's add, search, list, delete and clear, and in agno-extract create_user_memories and agentic search.
  not_exercised: Agents, knowledge bases, the learning machine, optimize_memories, and other databases. It has no place for a source.
  changed:
    order: The newest memory is the first hit, where Agno gives it last.
    retrieval_method: In agno-extract, agentic, the only one that reads the question.
    telemetry: Switched off.
  verification: >-
    The conformance check, with no network, for both variants. One LoCoMo conversation, and the safety suite.
    agno-extract took 50 of its turns with the scripted model; no real chat model was run.
  findings:
    - Times are kept in whole seconds, so the newest of several events of one second is not defined.
    - A write or a search that fails is only logged. The adapter makes that an error.
environment:
  AGNO_TELEMETRY: "false"
  OPENAI_BASE_URL: "{models_url}"
  OPENAI_API_KEY: unused
params:
  extract: {type: bool, default: false, help: Has the chat model write and search the memories. Use agno-extract.}
  unit: {type: str, default: exchange, choices: [event, exchange, session], help: "With extract, how much it is given at a time."}
variants:
  agno-extract:
    summary: Agno's user memories, which a chat model writes, revises and searches.
    verified: real, scripted model
    models: [chat]
    caveat: Every write and every search sends all of the agent's memories to the model, so the cost of each grows with the history.
    event_time: none
    extract: true
