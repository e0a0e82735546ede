# What the path from text to answers adds to the blueprint in workspace.json.
flow:
  "chunker:{id}":
    topics:
      input: flow:tg:text-document-load:{workspace}:{id}
      output: flow:tg:chunk-load:{workspace}:{id}
      triples: flow:tg:triples-store:{workspace}:{id}
      librarian-request: request:tg:librarian:{workspace}
      librarian-response: response:tg:librarian:{workspace}
  "kg-extract-definitions:{id}":
    topics:
      input: flow:tg:chunk-load:{workspace}:{id}
      triples: flow:tg:triples-store:{workspace}:{id}
      entity-contexts: flow:tg:entity-contexts-load:{workspace}:{id}
      prompt-request: request:tg:prompt:{workspace}:{id}
      prompt-response: response:tg:prompt:{workspace}:{id}
  "kg-extract-relationships:{id}":
    topics:
      input: flow:tg:chunk-load:{workspace}:{id}
      triples: flow:tg:triples-store:{workspace}:{id}
      prompt-request: request:tg:prompt:{workspace}:{id}
      prompt-response: response:tg:prompt:{workspace}:{id}
  "prompt:{id}":
    topics:
      request: request:tg:prompt:{workspace}:{id}
      response: response:tg:prompt:{workspace}:{id}
      text-completion-request: request:tg:text-completion:{workspace}:{id}
      text-completion-response: response:tg:text-completion:{workspace}:{id}
  "text-completion:{id}":
    topics:
      request: request:tg:text-completion:{workspace}:{id}
      response: response:tg:text-completion:{workspace}:{id}
  "reranker:{id}":
    topics:
      request: request:tg:reranker:{workspace}:{id}
      response: response:tg:reranker:{workspace}:{id}
  "graph-rag:{id}":
    topics:
      request: request:tg:graph-rag:{workspace}:{id}
      response: response:tg:graph-rag:{workspace}:{id}
      explainability: flow:tg:triples-store:{workspace}:{id}
      embeddings-request: request:tg:embeddings:{workspace}:{id}
      embeddings-response: response:tg:embeddings:{workspace}:{id}
      graph-embeddings-request: request:tg:graph-embeddings:{workspace}:{id}
      graph-embeddings-response: response:tg:graph-embeddings:{workspace}:{id}
      triples-request: request:tg:triples:{workspace}:{id}
      triples-response: response:tg:triples:{workspace}:{id}
      prompt-request: request:tg:prompt:{workspace}:{id}
      prompt-response: response:tg:prompt:{workspace}:{id}
      reranker-request: request:tg:reranker:{workspace}:{id}
      reranker-response: response:tg:reranker:{workspace}:{id}
      librarian-request: request:tg:librarian:{workspace}
      librarian-response: response:tg:librarian:{workspace}
interfaces:
  text-load:
    flow: flow:tg:text-document-load:{workspace}:{id}
  graph-rag:
    request: request:tg:graph-rag:{workspace}:{id}
    response: response:tg:graph-rag:{workspace}:{id}
