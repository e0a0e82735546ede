name: zep
summary: Zep Cloud, searching its episodes, which are the events with their speakers.
verified: client only
modes_off: {no extraction: {extract: false}}
event_time: native
caveat: >-
  A hosted service, whose client has been tested against a stand-in alone. Times include the network and waits for its
  quota. Its own models are outside the ledger, and RAM and disk are not measurable.
capabilities: [settle, list, forget]
concurrency: all
key_env: [MEMCURVE_ZEP_KEY]
product:
  kind: hosted
  version: zep-cloud 4.0.1, API v4
  licence: proprietary service; the SDK is Apache-2.0
  host: api.getzep.com
  advice:
    - https://help.getzep.com/v4/adding-batch-data
    - https://help.getzep.com/v3/adding-data-to-the-graph
    - https://help.getzep.com/v4/facts
  exercised: A graph for each agent. Adding episodes, singly and in batches; searching, listing and deleting them; searching and listing facts.
  not_exercised: Users, threads, context blocks, ontologies, observations, and rerankers other than the default.
  changed:
    type: A message with its speaker, or text if the event is a tool's or a web page's. Its session is its document.
    long text: An event over the limit of 10,000 characters goes in as several episodes, as Zep's documentation asks.
    blank text: A blank event is not sent, and a blank question gets no hits.
    k: Above 50, the limit documented for API v3, a question is refused.
  verification: >-
    The real SDK against a stand-in that enforces the key, the limits on text, metadata and pages, and answers 429.
    Never against the service. Its limit on a question's length is not known.
  findings:
    - A batch that has been processed cannot be deleted, so its record stays in the project after the graph is gone.
    - Zep extracts facts from every episode, so both variants wait for that, and cost the same to fill.
    - The SDK reads any JSON as a reply with empty fields, and its pager stops at an empty page that has a cursor.
params:
  extract: {type: bool, default: false, help: "Searches the facts on the graph's edges."}
  endpoint: {type: url, default: "", help: "A stand-in's URL, in place of the service's own."}
  wait_s: {type: float, default: 1800, min: 0.1, help: "The longest wait for a quota, or for indexing to advance."}
  poll_s: {type: float, default: 1, min: 0, help: "The pause between looks at the indexing, which it may add to settle_s."}
variants:
  zep-extract:
    concurrency: agents
    extract: true
    summary: Zep Cloud, searching the facts that it extracts, each with the dates between which it held.
