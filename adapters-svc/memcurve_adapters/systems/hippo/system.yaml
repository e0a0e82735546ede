name: hippo
summary: Hippo's command line, with memories that fade unless they are recalled, ranked by BM25.
verified: real
event_time: none
caveat: >-
  This is version 0.8.1, in which a fault limits recall to the 200 matching memories written last. Each call starts a Node.js process, whose start is in
  every latency, and whose RAM is seen only while it runs. Memories age by the machine's clock, not by the events' times.
capabilities: [consolidate, list, forget, durable]
concurrency: agents
fault: >-
  Breaks `any-text`: it refuses an empty text or query, and a command line cannot carry a NUL character.
# Our summary of the agent hook in its README.
instructions: >-
  Fetch what the memory has on a task before you begin it. Whenever something fails or surprises you, store what
  happened and its cause.
product:
  kind: server
  version: hippo-memory 0.8.1
  licence: MIT
  advice: ["https://github.com/kitfunso/hippo-memory"]
  exercised: init, remember, recall, sleep and forget, and the library's loadAllEntries, with a store for each agent.
  not_exercised: Its optional embeddings, outcomes, pinning, the global store, hooks, and its MCP server.
  changed:
    init: With --no-hooks and --no-schedule, or it would edit agents' files and add a cron job.
    tags: Each memory has one, with its event's id. Hippo searches tags too, and a new tag can shorten a memory's half-life.
    k: Recall takes only a budget of tokens, so the first k of its results are given.
  verification: >-
    The real package passes the check but for its fault, under the local launcher. It has run LoCoMo's conv-30 and the safety suite with a
    budget of 600, and 20 events in a container whose Node.js was conda-forge's, in place of the public image.
  findings:
    - >-
      Its full-text query always fails on an ambiguous column, and the error is swallowed. It then ranks only the 200 memories
      written last that contain a word of the query, so it misses most of a longer history.
    - Every write rewrites the Markdown copy of every memory, so a store takes longer the more there are.
    - Recall writes each memory within the budget back, to strengthen it, and so rewrites all the copies for each.
    - Sleep adds a merged copy of similar memories, and forgetting one of them leaves its text in that copy.
programs: ["node|micromamba"]
params:
  budget: {type: int, default: 4000, min: 1, help: "The tokens that a recall may return, at four characters each."}
