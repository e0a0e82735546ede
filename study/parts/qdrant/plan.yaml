# An indexed vector store, and the bounded state over the same embeddings.
stages: [100, 1k, 10k, 30k, 100k, 1M]
queries: 100
budget: {time_s: 1200}
options: {probe_s: 0}
systems:
  - qdrant
  - fast-weights-embedded
