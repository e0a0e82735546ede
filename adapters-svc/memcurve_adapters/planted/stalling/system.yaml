name: stalling
summary: Keeps no event, and stalls once.
verified: real
params:
  query: {type: int, default: 1, min: 1, help: The number of the query at which it stalls.}
  stall_s: {type: float, default: 1, min: 0, help: For how long.}
