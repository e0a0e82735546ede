name: reme
summary: ReMe's workspace of Markdown notes, found by BM25, which is its default and needs no model.
verified: real
modes_off: {no extraction: {extract: false}}
event_time: metadata
caveat: Each event is written as it is, as a note in the folder of its day. In use a chat model writes one for a session.
capabilities: [durable, forget, list, settle]
environment:
  REME_DISABLE_LOGURU: "true"
  OTEL_SDK_DISABLED: "true"
params:
  embed: {type: bool, default: false, help: Adds search by vector. Use reme-hybrid.}
  extract: {type: bool, default: false, help: Has the chat model write the notes. Use reme-extract.}
  workspaces: {type: int, default: 64, min: 1, help: "How many agents' workspaces stay open, with their indexes in RAM."}
variants:
  reme-hybrid:
    summary: ReMe's notes, found by BM25 and vector together, as in its makers' benchmarks.
    models: [embeddings]
    embed: true
  reme-extract:
    summary: ReMe's Auto Memory, in which a chat model writes and tags a note for each session, with hybrid search.
    verified: real, scripted model
    models: [embeddings, chat]
    event_time: native
    caveat: >-
      A note stands for the event closest to each of its lines, and so spends several ranks. A day's page stands for none.
      Forgetting an event deletes such a note, and ReMe's copy of the whole session.
    embed: true
    extract: true
product:
  kind: library
  version: 0.4.2.0
  licence: Apache-2.0
  advice: [https://pypi.org/project/reme-ai/0.4.2.0/]
  exercised: Its jobs write, search and delete, and in reme-extract auto_memory, with a workspace for each agent.
  not_exercised: Auto Dream and its digests, links, filters, proactive topics, its HTTP and MCP services, and search by an agent.
  changed:
    watchers and timers: Off, as in its own preset for benchmarks. Settling runs the watcher's step that indexes what has changed.
    timezone: UTC, in place of Asia/Shanghai.
    max_tokens: Unset, since its 65,536 goes with its own default model.
    list and clear: They go to the workspace's files.
    logs: Off.
  verification: >-
    The real package passes the check in all three variants, under the local launcher. Without extraction it took a kill.
    It has no figures for LoCoMo or the safety suite.
  findings:
    - Words of a deleted note stay in the file of its BM25 index.
