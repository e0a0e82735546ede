# Explicit records against a state of fixed size. docs/comparison.md has its figures.
stages: [100, 1k, 10k, 100k, 1M]
options: {exact_system: file-vector, settle_timeout_s: 14400}
systems:
  - null
  - recent
  - fast-weights
  - sketch-ring
  # What needs a model ends at 100k: embedding a million texts takes hours on a CPU.
  - {use: trustgraph, until: 100k}
  - {use: trustgraph-documents, until: 100k}
  - {use: qdrant, until: 100k}
  - {use: file-vector, until: 100k}
  - {use: fast-weights-embedded, until: 100k}
  - {name: state-size, use: fast-weights, params: {state_bytes: [35840, 573440]}, until: 100k}
  - {name: weights+qdrant, fuse: [fast-weights, qdrant], until: 100k}
