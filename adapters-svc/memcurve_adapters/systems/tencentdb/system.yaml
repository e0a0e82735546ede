name: tencentdb
summary: Your own copy of TencentDB Agent Memory, with its raw messages searched by keyword.
verified: real
modes_off: {no extraction: {layer: conversation}}
event_time: native
caveat: >-
  This is its lowest layer alone, with no embeddings, which is its default. At a url, the server's own settings and models
  hold, so it may extract facts meanwhile, and its model calls are not metered.
capabilities: [list, forget, durable]
fault: >-
  Breaks `any-text`: it refuses an empty text or query, a text above 8,192 characters, and a query above 2,048.
product:
  kind: from source
  version: MemoryCore 2.0.0-beta.1 at commit 97f9465
  licence: MIT
  advice: ["https://github.com/TencentCloud/TencentDB-Agent-Memory/blob/HEAD/MemoryCore/README.md"]
  exercised: The standalone gateway's add, search, query and delete for messages and for facts, with a user for each agent.
  not_exercised: Scenes and personas (L2 and L3), skills, embeddings, the proxy, and Tencent's cloud stores.
  changed:
    pipeline: Extraction never starts, except in tencentdb-extract, where it follows 1 s of quiet in place of 600 s, with no warm-up.
    scenes: Their timers are set beyond any run.
    role: Every source but the assistant is sent as the user, since it knows no other role.
    telemetry: Off.
  verification: >-
    A checkout, without its optional packages and its client SDK, passes the check but for its fault in both variants. It has run
    LoCoMo's conv-30 and the safety suite, and 50 events with the scripted model. No image was run, and a url only against a stand-in.
  findings:
    - Deleted messages stay in conversations/*.jsonl.
    - Search ranks all users' rows together and filters afterwards, so other agents' rows can crowd an agent's own out.
    - It ignores a caller's ids and has no metadata, so the adapter keeps a map.
one_of: [path, image, url]
needs:
  - {backend: ./server, given: [path, image]}
params:
  path: {type: path, default: "", help: "A checkout of TencentDB-Agent-Memory, after `npm install` in MemoryCore."}
  image: {type: image, default: "", help: An image built from MemoryCore/Dockerfile.}
  url: {type: url, default: "", help: "A running gateway. Name the variable with its API key as token_env."}
  layer: {type: str, default: conversation, choices: [conversation, atomic], help: What is searched. Use tencentdb-extract.}
  every: {type: int, default: 1000000000, min: 1, help: The user's messages in a session after which facts are extracted.}
  idle_s: {type: int, default: 2000000, min: 1, max: 2000000, help: "The quiet after which the rest are. At a url, give the server's own."}
variants:
  tencentdb-extract:
    summary: Your own copy of TencentDB Agent Memory, with the facts that its chat model extracts, searched by keyword.
    verified: real, scripted model
    models: [chat]
    capabilities: [settle, list, durable]
    caveat: >-
      Facts name no events, so figures by event id are not measurable. Settling includes 1.5 s of quiet. An extraction that
      fails is only logged. At a url, the server's own settings and models hold, and its model calls are not metered.
    layer: atomic
    every: 5
    idle_s: 1
