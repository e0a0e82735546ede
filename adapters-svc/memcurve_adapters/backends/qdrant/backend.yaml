name: qdrant
summary: A Qdrant server on one node.
programs: [qdrant|micromamba]
ports: {http: 6333, grpc: 6334}
probe: qdrant
data: /qdrant/storage
layout:
  "collections/*/*/wal": logs
  "collections/*/*/segments/*/vector_storage*": vectors
  "collections/*/*/segments/*/payload_storage": payload
  "collections/*/*/segments/*/vector_index*": indexes
  "collections/*/*/segments/*/payload_index": indexes
  "collections/*/*/segments/*/*id_tracker*": indexes
