name: openviking
summary: OpenViking's memory files, one for each event, searched by vector and reranked.
verified: real
modes_off: {no extraction: {extract: false}}
event_time: none
caveat: This is only its file store and search, the part that works without a chat model. Its sessions are openviking-extract.
models: [embeddings, rerank]
capabilities: [durable, forget, list]
concurrency: agents
fault: Breaks `any-text`, since it refuses an empty question.
needs: [openviking]
product:
  kind: server
  version: 0.5.2
  licence: AGPL-3.0
  advice: ["https://github.com/volcengine/OpenViking/blob/main/benchmark/locomo/openviking/README.md"]
  exercised: >-
    batch-write of memory files; or sessions of up to eight messages, each committed and waited for. Then find, listing, and
    deleting files and users.
  not_exercised: Resources, skills, peers, working memory, search with a session, its assembled context, and stores other than its local ones.
  changed:
    find: As in its makers' benchmark, 50 files are found and read, and the client reranks them. Folders' summaries are left out.
    processing_mode: Vectors alone, where there is no chat model to summarise.
    auth_mode: Trusted, with the cell's password as its key. Users are registered by the adapter alone.
    log: Warnings alone.
  verification: The real server, under the local launcher.
  findings:
    - Its index takes only embeddings whose length is a multiple of 4, up to 4,096.
params:
  extract: {type: bool, default: false, help: Whether a chat model draws memories from sessions.}
variants:
  openviking-extract:
    extract: true
    summary: OpenViking's memory files, drawn from sessions by a chat model, searched by vector and reranked.
    caveat: >-
      A hit is a whole file. Each line that a commit adds to it is credited to the event whose words it shares most, and the credit
      stays if the line is later rewritten. A write is polled every 50 ms until its extraction ends.
    capabilities: [durable, list]
    event_time: native
    verified: real, scripted model
    models: [embeddings, rerank, chat]
