name: crewai
summary: CrewAI's memory on LanceDB, storing each event verbatim, with a scope for each agent.
verified: real
modes_off: {no extraction: {extract: false}}
event_time: none
caveat: >-
  An agent also gets the memories of any agent whose name starts with its own; crewai-fenced does not. The nearest k are
  ordered partly by recency on the wall clock, as CrewAI takes no time of ours.
models: [embeddings]
capabilities: [list, forget, durable]
fault: "Breaks `isolation`: a scope is matched as a prefix of characters, so /u1 also gives the memories of /u10."
product:
  kind: library
  version: crewai 1.15.44
  licence: MIT
  advice: ["https://docs.crewai.com/v1.15.28/en/concepts/memory"]
  exercised: remember, recall, list_records, forget and reset, and in crewai-extract extract_memories and deep recall.
  not_exercised: Crews and flows, remember_many, private memories, slices, and Qdrant Edge storage.
  changed:
    scope, categories and importance: Given, except in crewai-extract, so that no chat model is needed.
    depth: Shallow in place of deep, except in crewai-extract, for the same reason.
    remember: One call for each memory, since remember_many gives no records and raises no error.
    llm: Without a chat model, every question about a near-duplicate is answered with "keep both".
    console panels, telemetry and tracing: Switched off.
  verification: >-
    The conformance check, with no network, for all three variants. One LoCoMo conversation with MiniLM, fenced and not,
    with file-vector's recall, and the safety suite. crewai-extract took 50 of its turns with the scripted model; no
    real chat model was run.
  findings:
    - Every write and every recall adds files, and deleted text stays in LanceDB's old versions.
    - If a call to the model fails, it logs a warning and goes on with defaults. The adapter makes that an error.
environment:
  CREWAI_DISABLE_TELEMETRY: "true"
  CREWAI_DISABLE_VERSION_CHECK: "true"
  CREWAI_TRACING_ENABLED: "false"
  OTEL_SDK_DISABLED: "true"
  ANONYMIZED_TELEMETRY: "False"
  OPENAI_BASE_URL: "{models_url}"
  OPENAI_API_KEY: unused
  # It would take its locks there.
  REDIS_URL: ""
params:
  fenced: {type: bool, default: false, help: "Names each scope /AGENT/memory, so that none is a prefix of another."}
  extract: {type: bool, default: false, help: "Has the chat model extract, file and merge memories. Use crewai-extract."}
  unit: {type: str, default: exchange, choices: [event, exchange, session], help: "With extract, how much it is given at a time."}
variants:
  crewai-fenced:
    summary: CrewAI's verbatim memory, with scopes named so that no agent gets another's memories.
    caveat: The nearest k are ordered partly by recency on the wall clock, as CrewAI takes no time of ours.
    fault: ""
    fenced: true
  crewai-extract:
    summary: CrewAI's memory with fenced scopes, deep recall, and a chat model that extracts, files and merges memories.
    verified: real, scripted model
    models: [embeddings, chat]
    caveat: A merged memory stands for all of its events, and is deleted if any of them is forgotten. Recency is by the wall clock.
    fault: ""
    fenced: true
    extract: true
