name: hindsight
summary: Hindsight's verbatim chunks in PostgreSQL, searched by vector, words, links and time.
verified: real
modes_off: {no extraction: {extract: false}, no reranker: {cross_encoder: false}}
event_time: native
caveat: Its candidates are reranked by the lab's cross-encoder, in place of its own default, hindsight-ai/hs-rerank-1.
models: [embeddings, rerank]
capabilities: [durable, forget, list, settle]
concurrency: all
fault: Breaks `any-text`, since it refuses a blank text or question.
needs: [postgres, hindsight]
product:
  kind: server
  version: 1.2.0
  licence: MIT
  advice: ["https://hindsight.vectorize.io/developer/api/retain"]
  exercised: Retain, with no model or with extraction and observations; recall; listing; deleting documents and banks.
  not_exercised: Its local reranker, reflect, mental models, tags, and its embedded PostgreSQL.
  changed:
    RERANKER_PROVIDER: The gateway's reranker, through its client for Cohere's API, with a longer time limit.
    max_tokens: 1,000 for each hit asked for, and at least its default, since recall has no k. The first k are kept.
    forget: With extract, it can delete only a whole conversation, so the other turns are retained again.
    LLM_TRACE_ENABLED: Off, or every prompt would count as its storage.
    SKIP_LLM_VERIFICATION: On, so that the ledger holds no test call.
    TENANT_API_KEY: The cell's password.
    LOG_LEVEL: Warnings alone.
  verification: >-
    The real server on PostgreSQL, locally. hindsight and hindsight-extract (on the scripted model) took the conformance
    check and a kill, and hindsight ran one LoCoMo conversation with real embeddings. Its Compose file has not been started.
    hindsight-extract also ran 20 LoCoMo turns, with its tokens in the ledger. hindsight ran the safety suite.
  findings:
    - >-
      On LoCoMo's conv-30 its recall@10 was 0.25, and 0.33 without the recency boost, against file-vector's 0.47. With no
      cross-encoder, neighbouring ranks differ by 0.3% in score, and the boost moves a score by up to 10%. The rest of the gap is in
      its fused order, and has not been traced to one of its four searches.
    - Its search by vector drops what has a cosine below 0.3, whatever the model.
params:
  extract: {type: bool, default: false, help: Whether a chat model extracts facts and draws observations.}
  unit: {type: str, default: session, choices: [event, exchange, session], help: "With extract, how much it is given at a time."}
  cross_encoder: {type: bool, default: true, help: Whether the gateway's reranker orders its 300 candidates.}
  recency: {type: str, default: linear, choices: [linear, exponential, none], help: How a memory's age lowers its score.}
variants:
  hindsight-no-recency:
    recency: none
    summary: Hindsight's verbatim chunks, reranked with no boost for recent ones.
  hindsight-no-reranker:
    cross_encoder: false
    summary: Hindsight's verbatim chunks, in the order of the rank fusion that only picks candidates for its reranker.
    caveat: It runs without a reranker, so its boost for recent memories outweighs relevance, and recall is well below a deployment's.
    models: [embeddings]
  hindsight-extract:
    extract: true
    summary: Hindsight's facts and observations, drawn by a chat model, searched by vector, words, links and time.
    verified: real, scripted model
    models: [embeddings, rerank, chat]
