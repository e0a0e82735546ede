name: tenement
summary: Keeps no event, and holds planted amounts both on disk and in RAM, one for all agents and one for each.
verified: real
params:
  shared_bytes: {type: int, default: 0, min: 0, help: Held from the start.}
  agent_bytes: {type: int, default: 0, min: 0, help: Held for each agent from its first event.}
