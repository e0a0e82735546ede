name: shelved
summary: Keeps its events in a back end of its own, which is planted with known sizes.
verified: real
caveat: It returns the newest events.
needs:
  - {backend: ./shelf, when: {store: shelf}}
params:
  store: {type: str, default: cloud, local_default: shelf, always_named: true, help: Where events go.}
  fault: {type: str, default: "", help: "What goes wrong: absent, dead or checkpoint."}
