name: recent
summary: The last k events, whatever the question. The control for a sliding context window.
verified: real
capabilities: []
params:
  window: {type: int, default: 1000, min: 1, help: "Events kept in RAM for each agent, and so the most hits."}
