name: neo4j
summary: Neo4j 5.26, the community edition, with Bolt alone.
programs: [java, mvn]
ports: {bolt: 7687}
data: /data
layout:
  transactions: logs
  logs: logs
  databases/neo4j/schema: indexes
  databases/neo4j: graph
