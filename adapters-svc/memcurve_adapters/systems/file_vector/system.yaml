name: file-vector
summary: Exact cosine search over float32 embeddings, appended to plain files.
verified: real
capabilities: [list, durable]
concurrency: all
family: files
models: [embeddings]
params:
  fsync:
    type: bool
    default: false
    help: Waits for the disk before it acknowledges. Without it, a power cut can lose the last stores.
