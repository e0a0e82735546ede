name: everos
summary: EverOS's episodes in Markdown, indexed in LanceDB and found by BM25 and vector together.
verified: real
python: "3.12"
modes_off: {no extraction: {extract: false}}
event_time: native
caveat: >-
  EverOS offers no mode without a chat model. Here its own writer files each event as an episode, so there are no atomic
  facts to rank by. It has no call that deletes.
fault: >-
  Breaks `any-text`: a query of 20,000 words took nearly 4 GB and stalled its index, so the adapter refuses one above 5,000 characters.
models: [embeddings]
capabilities: [durable, list, settle]
environment:
  EVEROS_ROOT: "{data}"
  EVEROS_MEMORIZE__MODE: chat
  EVEROS_LLM__MODEL: default
  EVEROS_LLM__BASE_URL: "{models_url}"
  EVEROS_LLM__API_KEY: unused
  EVEROS_EMBEDDING__MODEL: default
  EVEROS_EMBEDDING__BASE_URL: "{models_url}"
  EVEROS_EMBEDDING__API_KEY: unused
  EVEROS_OBSERVABILITY__ENABLED: "false"
params:
  extract: {type: bool, default: false, help: Has the chat model write episodes and facts. Use everos-extract.}
variants:
  everos-extract:
    summary: EverOS's whole pipeline, in which a chat model cuts a session into episodes, and draws facts and a profile.
    verified: real, scripted model
    models: [embeddings, chat]
    caveat: An episode stands for the event closest to each of its sentences, and so spends several ranks.
    fault: >-
      Breaks `any-text` as everos does, and `field-values`: it takes the milliseconds of a time before September 2001 for seconds, and fails.
    extract: true
product:
  kind: library
  version: 1.5.1
  licence: Apache-2.0
  advice: [https://pypi.org/project/everos/1.5.1/]
  exercised: Its routes search (hybrid, the default) and get, and in everos-extract add and flush for each session. Its server's application runs in the adapter's process.
  not_exercised: Agentic search and its reranker, reading the profile, agents' cases and skills, reflection, knowledge, and Milvus.
  changed:
    memorize.mode: Chat, since its default also mines tool calls for cases, which a user's search does not give.
    embedding: The gateway's model, with its dimension.
  verification: The real package, under the local launcher.
