name: autogen-mem0
summary: AutoGen's Mem0Memory over mem0 1, with a chat model that extracts facts and then adds, updates or deletes them.
verified: real, scripted model
event_time: metadata
caveat: This is mem0 1.0.11, as the wrapper finds nothing with mem0 2. It cannot store verbatim. An updated fact names only its last event.
models: [embeddings, chat]
capabilities: [durable]
product:
  kind: library
  version: autogen-ext 0.7.5, on mem0ai 1.0.11
  licence: MIT; mem0 is Apache-2.0
  advice: [https://microsoft.github.io/autogen/stable/reference/python/autogen_ext.memory.mem0.html]
  exercised: add, query and clear, with a Mem0Memory for each agent, on embedded Qdrant.
  not_exercised: update_context, and mem0's hosted platform. It can neither list nor delete one memory, and sends all as the user.
  changed:
    mem0ai: Held below 2, with which the wrapper does not work at all.
    is_cloud: Set to false, so that mem0 runs in the process.
    content: A text that is not the user's begins with its source, since the wrapper takes one text a call and no role.
    limit: The plan's k.
    telemetry: Switched off.
  verification: >-
    The conformance check, with no network, and 50 turns of LoCoMo with MiniLM and the scripted model. No real chat
    model was run.
  findings:
    - A plain install takes mem0 2, which refuses the wrapper's search. That is only logged, so every query is empty.
    - A failed search, or a reply of the model that cannot be parsed, is only logged. The adapter makes that an error.
    - By its source, clear removes at most 100 memories a call.
environment:
  MEM0_TELEMETRY: "False"
  MEM0_DIR: "{data}/mem0"
  OPENAI_BASE_URL: "{models_url}"
  OPENAI_API_KEY: unused
  # Either would lead mem0 past the gateway.
  OPENAI_API_BASE: ""
  OPENROUTER_API_KEY: ""
