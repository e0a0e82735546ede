name: baseline-hybrid
summary: BM25 and cosine in one SQLite file, added up with a share from the turns around. The bar for a product to clear.
verified: real
caveat: Its weights were tuned on LongMemEval and BEAM, so its figures on those two are not held out.
capabilities: [settle, count, list, forget, idempotent, durable, filter]
concurrency: all
family: sqlite
models: [embeddings]
params:
  meaning: {type: float, default: 0.6, min: 0, max: 1, help: The cosine's weight in an event's own score. BM25 has the rest.}
  reply: {type: float, default: 0.5, min: 0, help: The share that an event gets of the score of the assistant's reply to it.}
  around: {type: float, default: 0.0, min: 0, help: The same for each of the two events next to it in its session.}
  session: {type: float, default: 0.0, min: 0, help: The same for the best in its session.}
  candidates:
    type: int
    default: 200
    min: 1
    max: 10000
    help: How many each of the two searches names, or k if that is more.
  matches:
    type: int
    default: 20000
    min: 1
    help: Only the question's rarest words find events, as many words as stay within so many matches, and at least one.
  open_databases:
    type: int
    default: 32
    min: 1
    help: Databases kept open at once. Each takes three file handles and up to 2 MB of page cache.
  fsync:
    type: bool
    default: false
    help: Waits for the disk before it acknowledges. Without it, a power cut can lose the last stores.
