name: openai-agents
summary: A session of the OpenAI Agents SDK, in SQLite. It is a transcript, which gives the newest items whatever the question.
verified: real
event_time: none
caveat: It has no search, so its recall is that of the last k events.
capabilities: [list, durable]
product:
  kind: library
  version: openai-agents 0.28.0
  licence: MIT
  advice: ["https://github.com/openai/openai-agents-python/blob/main/docs/sessions/index.md"]
  exercised: SQLiteSession's add_items, get_items and clear_session, with a session for each agent.
  not_exercised: Runs, compaction, and the other kinds of session. It can delete only its newest item, and has no place for a time.
  changed:
    limit: The plan's k, where a run would send the whole transcript.
    order: The newest item is the first hit, where the session gives it last.
    items: Each has its event's id as a further key. Tool and web events are sent as the user.
    tracing: Switched off.
  verification: >-
    The conformance check, with no network. One LoCoMo conversation, and the safety suite.
environment:
  OPENAI_AGENTS_DISABLE_TRACING: "1"
