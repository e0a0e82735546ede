name: pg-hybrid
summary: PostgreSQL full-text search and pgvector's HNSW, fused by reciprocal rank in SQL.
verified: real
capabilities: [settle, count, list, forget, idempotent, durable, filter]
concurrency: all
family: postgresql
caveat: With search at auto, PostgreSQL searches exactly, without HNSW, where few rows belong to the agent or pass the filter.
models: [embeddings]
needs: [postgres]
params:
  candidates:
    type: int
    default: 50
    min: 1
    max: 10000
    help: How many each of the two searches gives to the fusion, or k if that is more.
  rrf_k:
    type: int
    default: 60
    min: 0
    max: 10000
    help: A candidate at rank r scores 1 / (rrf_k + r).
  language:
    type: str
    default: english
    choices: [english, simple, french, german, italian, portuguese, russian, spanish]
    help: The text search configuration. `simple` has no stems and no stop words.
  rank:
    type: str
    default: ts_rank
    choices: [ts_rank, ts_rank_cd]
    help: The ranking function. Neither knows how rare a word is.
  m:
    type: int
    default: 16
    min: 2
    max: 100
    help: Links from a vector in each layer of the graph.
  ef_construction:
    type: int
    default: 64
    min: 4
    max: 1000
    help: Candidates kept while a vector is inserted. At least twice m.
  ef_search:
    type: int
    default: 40
    min: 1
    max: 1000
    help: Candidates kept while searching.
  iterative_scan:
    type: str
    default: relaxed_order
    choices: [relaxed_order, strict_order, "off"]
    help: Searches on until k rows pass the filter and belong to the agent. Write "off" in quotes.
  max_scan_tuples:
    type: int
    default: 20000
    min: 1
    max: 2147483647
    help: Where an iterative scan gives up.
  search:
    type: str
    default: auto
    choices: [auto, index, exact]
    help: With `auto` the planner chooses, `index` always takes HNSW, and `exact` builds none.
  layout:
    type: str
    default: shared
    choices: [shared, per_agent]
    help: One table and graph for all agents, or a partition for each.
  shared_buffers_mb:
    type: int
    default: 128
    min: 16
    help: The server's own cache. The default is PostgreSQL's.
  secure_delete:
    type: bool
    default: false
    help: Has forget and clear rewrite the table and its statistics, and remove the old log. They lock the table meanwhile.
