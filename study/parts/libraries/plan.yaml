# The other libraries that need no chat model. Those that embed cannot store a million events in this time, and
# `until` saves embedding the texts for the attempt.
stages: [100, 1k, 10k, 30k, 100k, 1M]
queries: 100
budget: {time_s: 150}
options: {probe_s: 0}
systems:
  - agno
  - atmem
  - {use: crewai-fenced, until: 100k}
  - google-adk
  - {use: langgraph, until: 100k}
  - {use: langmem, until: 100k}
  - {use: llamaindex, until: 100k}
  - {use: mempalace, until: 100k}
  - openai-agents
