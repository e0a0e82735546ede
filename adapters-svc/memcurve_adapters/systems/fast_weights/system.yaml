name: fast-weights
summary: Delta-rule fast weights of a fixed size for each agent, keyed by hashed words. It needs no model.
verified: real
capabilities: [settle]
caveat: This is memcurve's own design, not ASM-CM, and its figures are not ASM-CM's. Text comes from a payload store that grows.
params:
  state_bytes:
    type: int
    default: 143360
    min: 1024
    max: 16777216
    help: The most that an agent's state may take, serialised.
  rate: {type: float, default: 0.1, min: 0.01, max: 1, help: The share of its error that a write corrects. More forgets sooner.}
  keys: {type: str, default: words, choices: [words, embeddings], help: "What keys are made from. For embeddings, use fast-weights-embedded."}
  library: {type: str, default: numpy, choices: [numpy, torch], help: "What computes with the weights. torch needs memcurve[torch]."}
  device: {type: str, default: cpu, choices: [cpu, cuda], help: Where the weights are held. cuda needs torch.}
variants:
  fast-weights-embedded:
    summary: Delta-rule fast weights of a fixed size for each agent, keyed by embeddings.
    models: [embeddings]
    keys: embeddings
