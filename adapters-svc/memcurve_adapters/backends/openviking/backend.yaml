name: openviking
summary: OpenViking's server on its local files and vector index, with no local model.
ports: {api: 1933}
data: /data
layout:
  workspace/vectordb: vectors
  workspace/viking: payload
