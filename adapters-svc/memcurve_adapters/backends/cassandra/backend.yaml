name: cassandra
summary: One node of Apache Cassandra 5.0, with a Jolokia agent through which it is flushed.
programs: [java, mvn]
ports: {cql: 9042, jolokia: 8778}
own_address: true
probe: cassandra
data: /var/lib/cassandra
layout:
  commitlog: logs
  hints: logs
  # TrustGraph's triple tables: first what only finds a row in an SSTable, and then the rows.
  data/*/quads_by_*/*-Index.db: indexes
  data/*/quads_by_*/*-Summary.db: indexes
  data/*/quads_by_*/*-Filter.db: indexes
  data/*/quads_by_*: graph
  # Its knowledge cores, which are a second copy.
  data/knowledge/triples-*: graph
  data/knowledge/*_embeddings-*: vectors
role: other
