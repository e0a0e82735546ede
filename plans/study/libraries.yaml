# The other libraries that need no chat model.
stages: [100, 1k, 10k, 30k, 100k, 1M]
queries: 100
budget: {time_s: 150}
options: {probe_s: 0}
systems:
  - agno
  - atmem
  - crewai-fenced
  - google-adk
  - langgraph
  - langmem
  - llamaindex
  - mempalace
  - openai-agents
