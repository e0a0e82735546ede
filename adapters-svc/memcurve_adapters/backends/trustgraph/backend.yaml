name: trustgraph
summary: TrustGraph's gateway and the processors that store and search. Beside garage, also those that extract and answer.
ports: {api: 8088, metrics: 8000}
after: [cassandra, pulsar, rabbitmq, qdrant, qdrant_edge, garage]
