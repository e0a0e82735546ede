name: graphiti
summary: Graphiti's episodes in Neo4j, searched by words, with no graph built.
verified: real
modes_off: {no extraction: {extract: false}}
event_time: native
caveat: This is only its episode store, the part that works without a model. Its knowledge graph is graphiti-extract.
capabilities: [durable, forget, list]
concurrency: all
needs: [neo4j]
environment:
  GRAPHITI_TELEMETRY_ENABLED: "false"
  PYTHON_DOTENV_DISABLED: "1"
# Our summary of the Cursor rules of its MCP server.
instructions: >-
  Look in the memory before any task or suggestion. Store requirements, preferences, procedures and how things relate
  as soon as you learn them, in short pieces. Store only what is new or changed, and say so when it updates something.
product:
  kind: library
  version: 0.31.2
  licence: Apache-2.0 (Neo4j's community edition is GPL-3.0)
  advice: ["https://help.getzep.com/v4/graphiti/core-concepts/adding-episodes"]
  exercised: >-
    Saving episodes and their BM25 search; or add_episode, and its default search of facts by words and vectors. Then
    remove_episode and clear_data.
  not_exercised: Communities, custom entity types, the search of entities, cross-encoders, and other graph stores.
  changed:
    add_episode: >-
      One for each event, as a message with its speaker, or as text if it is a tool's or a web page's. add_episode_bulk holds
      new facts only against those stored before it, so one would not supersede another of its batch.
    llm_client: Its generic OpenAI client, since the gateway serves chat completions alone.
    embedding_dim: Lifted, since it would cut every vector to 1,024 numbers.
    Neo4j: A checkpoint every 3 s and no preallocated log, so that its files show what it holds.
  verification: >-
    The real package on Neo4j, locally. graphiti took the conformance check and a kill, and ran one LoCoMo conversation.
    graphiti-extract took the check and a kill on the scripted model, and ran 20 LoCoMo turns, with its tokens in the ledger.
    graphiti ran the safety suite. The Compose file has not been started.
  findings:
    - A question of 127 words or more gets no full-text search.
params:
  extract: {type: bool, default: false, help: Whether a chat model builds the graph.}
variants:
  graphiti-extract:
    concurrency: agents
    extract: true
    summary: Graphiti's temporal knowledge graph in Neo4j, built by a chat model and searched for facts.
    caveat: A hit is a fact with the dates between which it held. Facts that no longer hold are returned too.
    verified: real, scripted model
    models: [embeddings, chat]
