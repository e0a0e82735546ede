name: file-jsonl
summary: Appends to a JSON Lines file, and reads it all to count the question's words.
verified: real
capabilities: [list, durable]
concurrency: agents
family: files
params:
  fsync:
    type: bool
    default: false
    help: Waits for the disk before it acknowledges. Without it, a power cut can lose the last stores.
