name: agentcore
summary: Amazon Bedrock AgentCore Memory, with each event stored as a record.
verified: client only
modes_off: {no extraction: {extract: false}}
event_time: native
caveat: >-
  A hosted service, whose client has been tested against a stand-in alone. Times include the network and waits for its
  quota. Its own models are outside the ledger, and RAM and disk are not measurable.
capabilities: [settle, list, forget]
concurrency: all
key_env: [MEMCURVE_AWS_KEY]
product:
  kind: hosted
  version: boto3 1.45.8
  licence: proprietary service; the SDK is Apache-2.0
  host: amazonaws.com
  advice: ["https://docs.aws.amazon.com/bedrock-agentcore/latest/devguide/memory-get-started.html"]
  exercised: >-
    A memory for the cell, and a namespace for each agent. Creating, retrieving, listing and deleting records; events
    with the built-in semantic strategy.
  not_exercised: Short-term recall of events, branches, the other strategies, and metadata filters.
  changed:
    credentials: MEMCURVE_AWS_KEY holds KEY_ID:SECRET, or KEY_ID:SECRET:SESSION_TOKEN.
    retries: botocore's standard mode with 10 attempts, to stay within the quotas.
    long text: Over 16,000 characters an event becomes several records, and over 25,000 several turns.
    long questions: Cut at the limit of 10,000 characters.
    blank text: A blank event is not sent, and a blank question gets no hits.
    k: Above the limit of 100 a question is refused.
  verification: >-
    The real SDK against a stand-in that enforces the key and the limits of botocore's service model, and throttles.
    Never against the service.
  findings:
    - Nothing says when indexing is done. The bare variant is settled once its newest record is found.
    - Extraction reports failures alone, and its records name no event. Its events stay until the memory is deleted.
params:
  extract: {type: bool, default: false, help: "Sends conversation turns, from which records are extracted."}
  endpoint: {type: url, default: "", help: "A stand-in's URL, in place of the service's own."}
  wait_s: {type: float, default: 1800, min: 0.1, help: "The longest wait for a quota, or for indexing to advance."}
  poll_s: {type: float, default: 1, min: 0, help: "The pause between looks at the indexing, which it may add to settle_s."}
  quiet_s: {type: float, default: 90, min: 0, help: "With extract, how long no record must change for it to be settled."}
  region: {type: str, default: us-east-1, help: AWS's region.}
variants:
  agentcore-extract:
    concurrency: agents
    extract: true
    summary: Amazon Bedrock AgentCore Memory, extracting records with its semantic strategy.
    capabilities: [settle, list]
    caveat: >-
      A hosted service, whose client has been tested against a stand-in alone. Hits name no events, so recall is not
      measurable, nor are RAM and disk. It counts as settled once its records have not changed for quiet_s, which is in
      settle_s and the ingest rate. Its own models are outside the ledger.
