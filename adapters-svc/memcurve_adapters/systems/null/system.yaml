name: "null"
summary: Keeps nothing. The control for no memory, and the lab's own floor.
verified: real
capabilities: [idempotent]
