# Unverified: with Cassandra, Qdrant and a bus it needs public images. tests/trustgraph/test_containers.py runs it.
services:
  trustgraph:
    build: .
    environment:
      MEMCURVE_BACKENDS: ${MEMCURVE_BACKENDS:?}
      MEMCURVE_MODELS_URL: ${MEMCURVE_MODELS_URL:?}
      MEMCURVE_SETTINGS: ${MEMCURVE_SETTINGS:?}
    healthcheck:
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/8088"]
      interval: 2s
      retries: 150
