name: qdrant_edge
summary: Qdrant's embedded engine, behind the few routes of Qdrant's REST API that TrustGraph calls.
ports: {http: 6333}
layout:
  "*/wal": logs
  "*/segments/*/vector_storage*": vectors
  "*/segments/*/vector_index*": indexes
  "*/segments/*/payload_index": indexes
  "*/segments/*/payload_storage": payload
role: other
