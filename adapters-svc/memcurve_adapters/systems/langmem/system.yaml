name: langmem
summary: LangMem's tools for managing and searching memories, called directly, on a LangGraph store.
verified: real
modes_off: {no extraction: {extract: false}}
event_time: none
caveat: The store embeds each memory's whole JSON value. It is the store of the system langgraph, with the same limits.
models: [embeddings]
capabilities: [list, forget, durable]
fault: "Breaks `any-text`: PostgresStore keeps values as jsonb, which cannot hold a NUL character."
# Our summary of the default description of its tool for managing memories.
instructions: >-
  Write to the memory without being told: on learning what the user prefers, when asked to remember or to behave
  otherwise, when your work yields context worth keeping, and on finding a memory wrong or out of date.
product:
  kind: library
  version: langmem 0.0.30, on langgraph 1.3.6
  licence: MIT
  advice:
    - https://langchain-ai.github.io/langmem/background_quickstart
    - https://langchain-ai.github.io/langmem/guides/delayed_processing
  exercised: The manage and search tools, and in langmem-extract the memory store manager, with a namespace for each agent.
  not_exercised: Background reflection, custom schemas, summaries and prompt optimisers. It has no place for a time or a source.
  changed:
    list and clear: They go to the store, since LangMem has no call for either.
    tracing: Switched off.
  verification: >-
    The conformance check, with no network, for both variants on PostgreSQL. One LoCoMo conversation with MiniLM, and
    the safety suite. Its recall@10 was 0.51 against file-vector's 0.47, as it embeds the JSON around each text.
    langmem-extract took 50 of its turns with the scripted model; no real chat model was run.
  findings:
    - It cannot be imported after a plain install, which lacks orjson.
    - A model that answers without calling a tool stores nothing, and nothing says so.
environment:
  LANGSMITH_TRACING: "false"
  LANGSMITH_TRACING_V2: "false"
  LANGCHAIN_TRACING: "false"
  LANGCHAIN_TRACING_V2: "false"
  OPENAI_BASE_URL: "{models_url}"
  OPENAI_API_KEY: unused
  OPENAI_API_BASE: "{models_url}"
  OPENAI_PROXY: ""
needs:
  - {backend: postgres, when: {store: postgres}}
params:
  store:
    type: str
    default: postgres
    always_named: true
    choices: [postgres, memory]
    help: PostgresStore with pgvector, which LangGraph advises for production, or InMemoryStore.
  extract: {type: bool, default: false, help: Has the chat model write and revise memories. Use langmem-extract.}
  unit: {type: str, default: session, choices: [event, exchange, session], help: "With extract, how much it is given at a time."}
variants:
  langmem-extract:
    summary: LangMem's memory manager, with a chat model that writes and revises memories after each session.
    verified: real, scripted model
    models: [embeddings, chat]
    caveat: A memory stands for one event of each session that made or changed it, and is deleted if any of them is forgotten.
    fault: ""
    concurrency: agents
    extract: true
