name: tree-ring
summary: Your own build of Tree Ring Memory, a command line over SQLite's full-text search.
verified: real
event_time: none
caveat: >-
  Each call starts a process, whose start is in every latency, and whose RAM is seen only while it runs. It refuses text
  that looks like a secret, which fails the cell. Memories are dated by the machine's clock, not by the events' times.
capabilities: [consolidate, list, forget, durable]
concurrency: agents
fault: >-
  Breaks `any-text`: it refuses an empty text, and a command line cannot carry a NUL character.
product:
  kind: from source
  version: 0.13.0
  licence: MIT
  advice: ["https://github.com/TerminallyLazy/Tree-Ring-Memory"]
  exercised: init, remember, recall, consolidate, export and forget, with a store for each agent.
  not_exercised: Rings, scopes, projects, evidence, redaction, maintenance, audits and its terminal interface.
  changed:
    event type: One is required, and every event is a lesson.
    include_sensitive: On. By default recall hides what its patterns class as health, financial or legal.
  verification: >-
    An unoptimised build of commit 6251dc2 passes the check but for its fault, and has run LoCoMo's conv-30 and the safety
    suite from a path, and 20 events from an image.
  findings:
    - A consolidation adds summaries that only count memories. They can be recalled, and stand for no event.
one_of: [path, image]
params:
  path: {type: path, default: "", help: "The program tree-ring, from `cargo build --release` in a checkout of Tree-Ring-Memory."}
  image: {type: image, default: "", help: "An image with /usr/local/bin/tree-ring, built for Debian 12 or statically."}
  include_sensitive: {type: bool, default: true, help: Recalls what it classes as sensitive too.}
