name: shared-index
summary: For tests. Its scores depend on all agents' events, and on the order of each agent's calls.
verified: real
models: [chat]
params:
  hang: {type: bool, default: false, help: Never ends a store while the lab's folder has a file named hang.}
