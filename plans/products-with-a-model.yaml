# Every product that extracts memories, in that main mode, on LoCoMo with your own model. First run `memcurve data locomo`.
# Fill in `chat` below, and see the price with `--dry-run`. To try the plan for nothing, add `--chat scripted --stages 20`.
workload: locomo
systems:
  - agno-extract
  - atmem-extract   # By rules, with no model.
  - autogen-mem0
  - cognee-extract
  - crewai-extract
  - graphiti-extract
  - hindsight-extract
  - langmem-extract
  - llamaindex-extract
  - mem0-extract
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
