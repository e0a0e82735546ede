name: llamaindex
summary: LlamaIndex's vector memory block on embedded Qdrant, with a node for each event.
verified: real
modes_off: {no extraction: {extract: false}}
event_time: none
caveat: >-
  Events go straight to the block. In an agent it gets only what overflows the chat buffer, many messages to a node.
  Each text is wrapped in a message tag, and embedded with it. Embedded Qdrant is a scan in Python.
models: [embeddings]
capabilities: [list, forget, durable]
product:
  kind: library
  version: llama-index-core 0.14.26
  licence: MIT
  advice: ["https://developers.llamaindex.ai/python/examples/memory/memory"]
  exercised: VectorMemoryBlock, with a session for each agent, and in llamaindex-extract FactExtractionMemoryBlock.
  not_exercised: The Memory class with its chat buffer and token limits, and other vector stores. It has no place for a time.
  changed:
    similarity_top_k: The plan's k, in place of 2.
    role: Every source but the assistant is sent as the user.
    list, forget and clear: They go to LlamaIndex's vector store, since a block has no call for them.
    batch: Its Memory class hands a block about 3,000 tokens at a time. The fact block gets a session, and the vector block one message, since it makes one node of all that it gets.
    hits: One for each node that the block retrieves, where the block joins them into one string.
  verification: >-
    The conformance check, with no network, for both variants. One LoCoMo conversation with MiniLM, and the safety
    suite. Its recall@10 was 0.55 against file-vector's 0.47, as it embeds the tag around each text. llamaindex-extract
    took 50 of its turns with the scripted model; no real chat model was run.
  findings:
    - A vector block keeps the filter of the first session that it is asked about, so one that is shared gives that session's memories to all.
    - On Qdrant, asking a block before anything is stored raises an error.
environment:
  OPENAI_BASE_URL: "{models_url}"
  OPENAI_API_KEY: unused
  OPENAI_API_BASE: "{models_url}"
params:
  extract: {type: bool, default: false, help: Uses the fact block in place of the vector block. Use llamaindex-extract.}
  unit: {type: str, default: session, choices: [event, exchange, session], help: "With extract, how much it is given at a time."}
variants:
  llamaindex-extract:
    summary: LlamaIndex's fact block, a list of at most 50 facts in RAM that a chat model extends and condenses.
    verified: real, scripted model
    models: [chat]
    capabilities: [list]
    caveat: It has no search. Every question gets all the facts as one hit, without event ids, so recall cannot be measured.
    concurrency: agents
    extract: true
