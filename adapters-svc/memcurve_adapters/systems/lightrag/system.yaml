name: lightrag
summary: LightRAG's chunks in its default files, searched by vector and reranked, with no graph extracted.
verified: real
modes_off: {no extraction: {extract: false}}
event_time: none
caveat: This is its naive mode, the part that works without a chat model. Its knowledge graph is lightrag-extract.
models: [embeddings, rerank]
capabilities: [durable, forget, list]
concurrency: agents
fault: Breaks `any-text`, since it refuses a question of under three characters.
environment:
  PYTHON_DOTENV_DISABLED: "1"
product:
  kind: library
  version: 1.5.7
  licence: MIT
  advice: ["https://github.com/HKUDS/LightRAG#enabling-reranking"]
  exercised: >-
    Its pipeline with the graph skipped, and naive search; or ainsert, and its default mix search. Both are reranked, and read
    through aquery_data. Deleting documents, and dropping a workspace's stores.
  not_exercised: Its written answers, its server, file parsers, and stores other than its default files.
  changed:
    rerank_model_func: The gateway's reranker, since its makers advise one.
    chunk_top_k: The plan's k, where that is above its 20. The first k are kept.
    delete_llm_cache: On, or a forgotten text would stay in its cached prompts.
    logging: Warnings alone.
  verification: >-
    The real package, under the local launcher. Both variants pass the check but for its fault, and survive a kill; lightrag-extract
    did so on the scripted model. lightrag has run LoCoMo's conv-30 and the safety suite, with no network but loopback.
params:
  extract: {type: bool, default: false, help: Whether a chat model builds the graph.}
variants:
  lightrag-extract:
    extract: true
    summary: LightRAG's knowledge graph, built by a chat model, and the context of its mix search.
    caveat: >-
      Hits are its chunks, one event each. The entities and relations of its context follow the last of them, and name no events.
    event_time: in text
    verified: real, scripted model
    models: [embeddings, rerank, chat]
