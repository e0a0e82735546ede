# Every product that extracts memories, in that main mode, on LoCoMo with your own model. First run `memcurve data locomo`.
# Fill in `chat` below. The run begins by stating its tokens and price, and `--dry-run` does only that.
# To try the plan for nothing, add `--chat scripted --stages 20`.
workload: locomo
timed: false   # So that the ten conversations wait for the model side by side.
systems:
  - agno-extract
  - atmem-extract   # By rules, with no model.
  - autogen-mem0
  - cognee-extract
  - crewai-extract
  - everos-extract
  - graphiti-extract
  - hindsight-extract
  - langmem-extract
  - lightrag-extract
  - llamaindex-extract
  - {use: mem0-extract, params: {retriever: full, vector_store: pgvector}}
  - openviking-extract
  - reme-extract
  - trustgraph-rag
  # You build these yourself:
  # - {use: memforge-extract, params: {path: /your/memforge}}
  # - {use: tencentdb-extract, params: {path: /your/tencentdb}}
  # These are hosted. Each needs its key, and bills you for models of its own:
  # - agentcore-extract
  # - google-memory-bank-extract
  # - memstate-extract
  # - supermemory-extract
  # - zep-extract
  # The bar to clear, and the controls:
  - baseline-hybrid
  - recent
  - null
models:
  # chat: {name: my-model, url: "https://provider.example/v1", key_env: MY_KEY, price: {input: 0.4, output: 1.6}}
  cap: {tokens: 10000000}   # The run pauses here, and `memcurve resume RUN --cap usd=N` goes on.
