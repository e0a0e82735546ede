name: cognee
summary: Cognee's chunks in LanceDB, searched by vector, with no graph extracted.
verified: real
modes_off: {no extraction: {extract: false}}
event_time: none
caveat: >-
  A write only adds a document, and its indexing is timed as settling. It takes no event time. Its knowledge graph is
  cognee-extract.
models: [embeddings]
capabilities: [durable, forget, list, settle]
fault: Breaks `any-text`, since its search fails on an empty question.
environment:
  DATA_ROOT_DIRECTORY: "{data}/documents"
  SYSTEM_ROOT_DIRECTORY: "{data}/system"
  CACHE_ROOT_DIRECTORY: "{data}/cache"
  COGNEE_LOGS_DIR: "{data}/logs"
  LOG_LEVEL: WARNING
  LLM_PROVIDER: custom
  LLM_MODEL: openai/default
  LLM_ENDPOINT: "{models_url}"
  # With no key, it would install a local extractor and torch as it runs.
  LLM_API_KEY: unused
  GLINER_AUTO_INSTALL: "false"
  EMBEDDING_PROVIDER: openai_compatible
  # The gateway takes any name. Under another, Cognee would try to download a tokenizer.
  EMBEDDING_MODEL: text-embedding-3-small
  EMBEDDING_ENDPOINT: "{models_url}"
  EMBEDDING_API_KEY: unused
  COGNEE_SKIP_CONNECTION_TEST: "true"
  TELEMETRY_DISABLED: "1"
  LITELLM_LOCAL_MODEL_COST_MAP: "True"
  HF_HUB_OFFLINE: "1"
  PYTHON_DOTENV_DISABLED: "1"
product:
  kind: library
  version: 1.6.6
  licence: Apache-2.0
  advice: ["https://docs.cognee.ai/core-concepts/main-operations/legacy-operations/cognify"]
  exercised: >-
    add; then the indexing tasks of cognify and the search of chunks, or all of cognify and the context of its default hybrid
    search; list_data; forget.
  not_exercised: Its written answers, improve, sessions, ontologies, the local extractor, and stores other than its embedded ones.
  changed:
    literal_text: On, or it would fetch a text that is a URL and read one that is a path.
    chunks_top_k: The plan's k, since the hybrid search otherwise caps it.
    COGNEE_SKIP_CONNECTION_TEST: On, so that the ledger holds no test call.
    LOG_LEVEL: Warnings alone.
  verification: >-
    The real package, locally. cognee took the conformance check, a kill and the safety suite, and on one LoCoMo conversation
    with real embeddings its recall@10 equalled file-vector's. cognee-extract took the check on the scripted model, and ran 20
    LoCoMo turns, with its tokens in the ledger.
  findings:
    - Each dataset in use has two worker processes, which stay for ten minutes and count as its RAM.
    - It tries a refused embedding again for two minutes before it fails.
params:
  extract: {type: bool, default: false, help: Whether a chat model builds the graph.}
variants:
  cognee-extract:
    extract: true
    summary: Cognee's knowledge graph, built by a chat model, and the context of its hybrid search.
    caveat: >-
      A write only adds a document, and cognify is timed as settling. Hits are its passages. The entities and facts of its context
      follow the last of them, and name no events.
    verified: real, scripted model
    models: [embeddings, chat]
