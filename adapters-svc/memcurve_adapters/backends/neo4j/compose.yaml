# Unverified: it needs a public image.
services:
  neo4j:
    image: neo4j:5.26.30-community
    environment:
      NEO4J_AUTH: neo4j/${MEMCURVE_PASSWORD}
      # As in recipe.py.
      NEO4J_server_memory_heap_initial__size: 512m
      NEO4J_server_memory_heap_max__size: 512m
      NEO4J_server_memory_pagecache_size: 512m
      NEO4J_server_http_enabled: "false"
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_db_checkpoint_interval_time: 3s
      NEO4J_db_tx__log_preallocate: "false"
      NEO4J_server_directories_logs: /data/logs
    volumes: ["neo4j:/data"]
    healthcheck:
      # Not cypher-shell, a second Java machine whose RAM and CPU would count as the server's.
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/7687"]
      interval: 2s
      retries: 150
volumes:
  neo4j:
