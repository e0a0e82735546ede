# The parts in the order in which `make study` runs them. Each has a plan in plans/study/.
# `minutes` is a planning estimate for two cores.
parts:
  agents: {minutes: 16, about: "Ten thousand agents, in the systems that need no model"}
  agents-postgres: {minutes: 19, about: "Ten thousand agents in pgvector, three ways"}
  agents-products: {minutes: 10, about: "Agents in TrustGraph and mem0, under a time budget"}
  load: {minutes: 6, about: "Concurrent reads and writes"}
  bounded: {minutes: 5, about: "Bounded states, and the controls"}
  full-text: {minutes: 7, about: "Full-text indexes"}
  durability: {minutes: 3, about: "Crashes, for each storage family"}
  safety: {minutes: 1, about: "Deletion, isolation, updates and poison"}
  knowledge: {minutes: 1, about: "Keeping knowledge, and using it in tasks"}
  coding: {minutes: 1, about: "The decisions of a software project"}
  auditability: {minutes: 1, about: "What can be inspected and proved"}
  scans: {minutes: 20, about: "Designs that scan the history"}
  vectors: {minutes: 13, about: "Exact vector search, and about two more hours to embed the texts once"}
  qdrant: {minutes: 17, about: "Qdrant, and a bounded state over embeddings"}
  hybrids: {minutes: 25, about: "HNSW in PostgreSQL, and hybrid search"}
  trustgraph: {minutes: 42, about: "TrustGraph"}
  mem0: {minutes: 25, about: "mem0"}
  libraries: {minutes: 24, about: "The other memory libraries"}
  servers: {minutes: 24, about: "Memory servers"}
  slow-products: {minutes: 21, about: "Cognee and Hippo"}
  repeats: {minutes: 17, about: "Repeats of the quickest systems"}
  locomo: {minutes: 17, about: "Retrieval on LoCoMo"}
  reader: {minutes: 21, about: "A small reader's answers on LoCoMo"}
  budget: {minutes: 2, about: "Evidence at a fixed number of tokens"}
  durability-rest: {minutes: 14, about: "Crashes, for the other designs"}
  safety-products: {minutes: 12, about: "The safety suite on products"}

# The systems in the tables of the project's README, where they have been measured.
headline: [trustgraph, mem0, qdrant, file-vector, pg-gin, sqlite-fts, sketch-ring, fast-weights]
