services:
  cassandra:
    # Named, so that results say which Cassandra it was.
    image: memcurve-cassandra:5.0.8
    pull_policy: build
    build:
      context: .
    environment:
      MAX_HEAP_SIZE: 700M
      # Read by the server alone, unlike JVM_OPTS, which nodetool also takes.
      JVM_EXTRA_OPTS: >-
        -Dcassandra.skip_wait_for_gossip_to_settle=0
        -Dchronicle.analytics.disable=true
        -javaagent:/opt/jolokia/agent.jar=config=/etc/jolokia.properties
    configs:
      - {source: cassandra-jolokia, target: /etc/jolokia.properties}
    volumes: ["cassandra:/var/lib/cassandra"]
    healthcheck:
      # Not cqlsh or nodetool, whose RAM and CPU would count as the server's.
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/9042"]
      interval: 5s
      retries: 60
configs:
  cassandra-jolokia:
    content: |
      host=0.0.0.0
      port=8778
      user=memcurve
      password=${MEMCURVE_PASSWORD}
      policyLocation=file:///opt/jolokia/access.xml
      discoveryEnabled=false
volumes:
  cassandra:
