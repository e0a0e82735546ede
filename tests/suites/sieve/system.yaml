name: sieve
summary: A word-overlap memory with filters and counts for tests, which misbehaves as it is told.
verified: real
params:
  fault: {type: str, default: none, help: What goes wrong.}
  transcript: {type: str, default: "", help: A file that gets a line for each call.}
