name: pulsar
summary: Apache Pulsar 4.2, standalone. Its broker, bookie and metadata store share one process.
programs: [java, mvn]
ports: {broker: 6650, admin: 8080, bookie: 3181}
probe: pulsar
data: /pulsar/data
layout:
  metadata: other
  standalone: logs
# Locally, native libraries that it unpacks.
role: other
