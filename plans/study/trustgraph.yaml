# TrustGraph. A million events would take over three hours and 45 GB.
stages: [100, 1k, 10k, 30k, 100k, 1M]
queries: 100
budget: {time_s: 4500}
options: {probe_s: 0, settle_timeout_s: 4500}
systems:
  - {use: trustgraph, until: 100k}
