name: one-index
summary: A word-overlap memory for tests, with one index over all agents.
verified: real
params:
  scope: {type: str, default: first, choices: [first, last, never], help: When it keeps to the agent's own events.}
  ids: {type: bool, default: true, help: Whether hits name their events.}
  room: {type: int, default: 1000000, help: The events after which it fails.}
