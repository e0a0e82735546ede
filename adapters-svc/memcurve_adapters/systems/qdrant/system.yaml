name: qdrant
summary: Cosine search in Qdrant, with one collection for all agents and an HNSW graph for each.
verified: real
event_time: metadata
capabilities: [settle, list, forget, idempotent, durable, filter]
concurrency: all
caveat: >-
  Qdrant scans exactly until an agent's vectors pass its thresholds, by default about 6,700 events at 384 dimensions.
  Only engine=embedded has been verified; engine=server was tested against a stand-in.
models: [embeddings]
needs:
  - {backend: qdrant, when: {engine: server}}
params:
  engine:
    type: str
    default: server
    local_default: embedded
    always_named: true
    choices: [server, embedded]
    help: A Qdrant server over gRPC, or Qdrant Edge in the adapter's process.
  m: {type: int, default: 16, min: 2, max: 256, help: Links for each point in an agent's graph.}
  ef_construct: {type: int, default: 100, min: 4, max: 10000, help: Candidates kept while a graph is built.}
  ef: {type: int, default: 100, min: 1, max: 100000, help: Candidates kept while a graph is searched.}
  indexing_threshold_kb:
    type: int
    default: 10000
    min: 0
    max: 1000000000
    help: A segment with fewer kB of vectors is neither indexed nor quantised. With 0, none is.
  full_scan_threshold_kb:
    type: int
    default: 10000
    min: 10
    max: 1000000000
    help: A search among fewer kB of a segment's vectors scans them, and uses no graph.
  quantised: {type: bool, default: false, help: "Searches int8 copies of the vectors, which are held in RAM."}
  rescore: {type: bool, default: true, help: "If quantised, ranks the candidates again by their full vectors."}
  oversampling: {type: float, default: 2, min: 1, max: 100, help: "If quantised, the candidates for each hit."}
  vectors_on_disk: {type: bool, default: false, help: Reads the full vectors only as searches need them.}
  graph_on_disk: {type: bool, default: false, help: Reads the graphs only as searches need them.}
  optimise_every:
    type: int
    default: 200000
    min: 1
    help: Events after which a store indexes and flushes the embedded engine. A server does so by itself.
variants:
  qdrant-quantised:
    summary: Qdrant with int8 vectors in RAM, and rescoring from the full vectors on disk.
    quantised: true
    vectors_on_disk: true
  qdrant-on-disk:
    summary: Qdrant with its vectors and HNSW graphs read from disk as they are needed.
    vectors_on_disk: true
    graph_on_disk: true
