# Unverified: it needs the image that MemoryCore's Dockerfile builds.
services:
  tencentdb:
    image: ${MEMCURVE_SETTING_IMAGE:?}
    environment:
      TDAI_GATEWAY_HOST: 0.0.0.0
      TDAI_GATEWAY_API_KEY: ${MEMCURVE_PASSWORD:?}
      TDAI_GATEWAY_CONFIG: /data/config/tdai-gateway.yaml
      TDAI_DATA_DIR: /data/tdai-memory
      TDAI_LLM_BASE_URL: ${MEMCURVE_MODELS_URL:?}
      TDAI_LLM_API_KEY: unused
    configs: [{source: tencentdb, target: /data/config/tdai-gateway.yaml}]
    volumes: ["tencentdb:/data/tdai-memory"]
    healthcheck:
      test: [CMD, curl, -fsS, "http://127.0.0.1:8420/health"]
      interval: 2s
      retries: 150
configs:
  # The local recipe reads it from here too. 2,000,000 s is near the longest that a timer can wait.
  tencentdb:
    content: |
      deployMode: standalone
      stateBackend: local
      memory:
        pipeline:
          everyNConversations: ${MEMCURVE_SETTING_EVERY}
          enableWarmup: false
          l1IdleTimeoutSeconds: ${MEMCURVE_SETTING_IDLE_S}
          l2DelayAfterL1Seconds: 2000000
          l2MaxIntervalSeconds: 2000000
      observability:
        otel: {enabled: false}
        clickhouse: {enabled: false}
        kafka: {enabled: false}
        langfuse: {enabled: false}
volumes:
  tencentdb:
