name: letta
summary: Letta's archival memory, with passages in PostgreSQL searched by vector.
verified: real
modes_off: {archive only: {}}
event_time: native
caveat: This is its archival memory alone. No agent runs, so its self-edited memory blocks are not measured.
models: [embeddings]
capabilities: [durable, forget, list]
concurrency: all
needs: [postgres, letta]
product:
  kind: server
  version: 0.16.8
  licence: Apache-2.0
  advice: ["https://docs.letta.com/api/typescript/resources/passages"]
  exercised: Archives, and the creation, search, listing and deletion of their passages.
  not_exercised: The agent loop, memory blocks, recall memory, sleep-time agents and files.
  changed:
    schema: Made from its models, since its package has no migrations. Any index that only a migration adds is absent.
    nltk.download: Replaced, since it downloads sentence rules for files at each start.
    uvloop: Installed, as its experimental extra does. On asyncio's own loop, a write hung while connecting to the database.
    LETTA_SERVER_SECURE: On, with the cell's password.
    LETTA_DISABLE_TRACING: On, as all telemetry is off.
  verification: >-
    The real server on PostgreSQL, locally. It took the conformance check and a kill. On one LoCoMo conversation with real
    embeddings its recall@10 equalled file-vector's. Its Compose file has not been started. It ran the safety suite.
  findings:
    - It pads every vector to 4,096 numbers, in the database and in each reply, and has no vector index.
    - It opens new connections to the database and the model for every call.
    - Every hit's score is 0, so none is passed on.
    - A search gives at most 100 hits, and refuses a larger k.
