name: file-json
summary: Rewrites one JSON document for each store, and reads it all to count the question's words.
verified: real
capabilities: [list, durable]
concurrency: agents
family: files
params:
  atomic:
    type: bool
    default: true
    help: Writes a draft and renames it. Without it the document is overwritten in place, and is not durable.
  fsync:
    type: bool
    default: false
    help: Waits for the disk before it acknowledges. Without it, a power cut can lose the last stores.
