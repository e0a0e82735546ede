# The safety suite, on the products that finish it in a few minutes.
suite: safety
seed: 7331
budget: {time_s: 240}
systems: [mem0, qdrant, atmem, crewai-fenced, google-adk, langgraph, langmem, llamaindex, mempalace]
