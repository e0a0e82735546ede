name: google-memory-bank
summary: Google's Memory Bank, with each event stored as a fact.
verified: client only
modes_off: {no extraction: {extract: false}}
event_time: metadata
caveat: >-
  A hosted service, whose client has been tested against a stand-in alone. Times include the network and waits for its
  quota. Its own models are outside the ledger, and RAM and disk are not measurable.
capabilities: [settle, list, forget]
concurrency: all
key_env: [MEMCURVE_GOOGLE_KEY, MEMCURVE_GOOGLE_PROJECT]
product:
  kind: hosted
  version: google-cloud-aiplatform 2.13.0, API v1beta1
  licence: proprietary service; the SDK is Apache-2.0
  host: aiplatform.googleapis.com
  advice: ["https://docs.cloud.google.com/agent-builder/agent-engine/memory-bank/quickstart-api"]
  exercised: A bank for the cell, and a scope for each agent. Creating, generating, retrieving, deleting and purging.
  not_exercised: Sessions, topics, profiles, revisions, expiry, and express mode.
  changed:
    credentials: MEMCURVE_GOOGLE_KEY holds an access token, or the text of a service account's JSON key.
    retries: A 429 is waited out, where the SDK would raise at once. The documented quota is 100 writes a minute.
    blank text: A blank event is not sent, and a blank question gets no hits.
    long text: Without extract, an event over 2,000 characters becomes several facts, as the service refuses 2,048.
    k: Above 100 a question is refused, where the service would give 100.
  verification: >-
    The real SDK with an access token, against a stand-in that enforces the token, operations and paging, and answers
    429. Never against the service, or with a service account's key. The filter that purges a scope is not confirmed,
    and the limit on a fact's length is known only from its users' reports.
  findings:
    - The SDK polls an operation every half second, which is in the time of a write, and has no deadline of its own.
    - The SDK's pager fails on the second page of a scope's memories.
    - A memory has no field for an event's time, so that goes in its metadata.
params:
  extract: {type: bool, default: false, help: "Has memories generated from the events."}
  unit: {type: str, default: session, choices: [event, exchange, session], help: "With extract, how much it is given at a time."}
  endpoint: {type: url, default: "", help: "A stand-in's URL, in place of the service's own."}
  wait_s: {type: float, default: 1800, min: 0.1, help: "The longest wait for a quota, or for indexing to advance."}
  poll_s: {type: float, default: 1, min: 0, help: "The pause between looks at the indexing, which it may add to settle_s."}
  location: {type: str, default: us-central1, help: Google Cloud's region.}
variants:
  google-memory-bank-extract:
    concurrency: agents
    extract: true
    summary: Google's Memory Bank, generating and merging memories from each session.
