name: memstate
summary: Memstate's hosted service, with each event stored at a keypath of its own.
verified: client only
modes_off: {no extraction: {extract: false}}
event_time: none
caveat: >-
  A hosted service, whose client has been tested against a stand-in alone. Times include the network and waits for its
  quota. Its own models are outside the ledger, and RAM and disk are not measurable.
capabilities: [settle, list, forget]
concurrency: all
key_env: [MEMCURVE_MEMSTATE_KEY]
# Our summary of the agent instructions in its MCP server's README.
instructions: >-
  Search the project's memory ahead of every task. Afterwards store a Markdown summary of the decisions and results,
  and delete what is out of date.
product:
  kind: hosted
  version: REST API v1
  licence: proprietary service
  host: api.memstate.ai
  advice: ["https://github.com/memstate-ai/memstate-mcp"]
  exercised: A project for each agent. Storing, remembering, searching, listing and deleting.
  not_exercised: Its MCP tools, versions of a keypath, history and time travel.
  changed:
    blank text: A blank event is not sent, and a blank question gets no hits.
    k: Above the limit of 100 a question is refused.
  verification: >-
    Plain HTTP, in the shapes of the maker's langchain-memstate 0.3.0 and API tests, against a stand-in that enforces
    the key, keypaths and the limit on hits, and answers 429. Never against the service. No limit on size or rate is known.
  findings:
    - Deleting is soft, so the service keeps the text in its history after the lab has removed a project.
    - Storing at a keypath is meant for short values, and has no place for an event's time, source or session.
params:
  extract: {type: bool, default: false, help: "Has facts extracted, at keypaths of the service's choice."}
  endpoint: {type: url, default: "", help: "A stand-in's URL, in place of the service's own."}
  wait_s: {type: float, default: 1800, min: 0.1, help: "The longest wait for a quota, or for indexing to advance."}
  poll_s: {type: float, default: 1, min: 0, help: "The pause between looks at the indexing, which it may add to settle_s."}
variants:
  memstate-extract:
    concurrency: agents
    extract: true
    summary: Memstate's hosted service, extracting facts from each event.
    capabilities: [settle, list]
    caveat: >-
      A hosted service, whose client has been tested against a stand-in alone. Hits name no events, so recall is not
      measurable, nor are RAM and disk. Times include the network. Its own models are outside the ledger.
