# TrustGraph and mem0, as far as four minutes each let them go.
suite: agents
queries: 100
budget: {time_s: 240}
options: {agents: [1, 10, 100, 1k, 10k], events_per_agent: 5, idle_s: 1}
systems: [trustgraph, mem0]
