name: sketch-ring
summary: A ring of binary sketches of the newest events' hashed words. The control for fast-weights, with the same budget.
verified: real
capabilities: [settle]
caveat: A control. It keeps a sketch for each event until its ring is full, then drops the oldest. Text comes from a payload store that grows.
params:
  state_bytes:
    type: int
    default: 143360
    min: 1024
    max: 16777216
    help: The most that an agent's state may take, serialised.
  sketch_bytes: {type: int, default: 14, min: 1, max: 512, help: "The size of a sketch. Larger ones rank better, and fewer fit."}
  keys: {type: str, default: words, choices: [words, embeddings], help: "What keys are made from. For embeddings, use sketch-ring-embedded."}
variants:
  sketch-ring-embedded:
    summary: A ring of binary sketches of the newest events' embeddings. The control for fast-weights-embedded.
    models: [embeddings]
    keys: embeddings
