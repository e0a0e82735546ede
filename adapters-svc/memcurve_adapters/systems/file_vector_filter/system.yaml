name: file-vector-filter
summary: Exact cosine search over plain files, with the filter applied after the search.
verified: real
capabilities: [list, durable, filter]
concurrency: all
family: files
models: [embeddings]
params:
  overfetch:
    type: int
    default: 4
    min: 1
    help: With a filter, it takes this many times k nearest events and keeps those that pass.
  fsync:
    type: bool
    default: false
    help: Waits for the disk before it acknowledges. Without it, a power cut can lose the last stores.
