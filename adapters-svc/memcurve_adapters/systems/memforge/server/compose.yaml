# Unverified: it needs MemForge's standalone image, which has a PostgreSQL of its own.
services:
  memforge:
    image: ${MEMCURVE_SETTING_IMAGE:?}
    environment:
      MEMFORGE_TOKEN: ${MEMCURVE_PASSWORD:?}
      ADMIN_TOKEN: ${MEMCURVE_PASSWORD:?}
      NODE_ENV: development
      LOG_LEVEL: warn
      RATE_LIMIT_MAX: "0"
      REDIS_URL: none
      REDIS_RETRY_COOLDOWN_MS: "2000000000"
      CONSOLIDATION_INNER_BATCH_SIZE: ${MEMCURVE_SETTING_BATCH:?}
      EMBEDDING_PROVIDER: openai
      EMBEDDING_DIMENSIONS: ${MEMCURVE_SETTING_DIMENSIONS:?}
      LLM_PROVIDER: openai
      ALLOW_REMOTE_LLM: "true"
      OPENAI_API_BASE_URL: ${MEMCURVE_MODELS_URL:?}
      OPENAI_API_KEY: unused
    volumes: ["memforge:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, curl, -fsS, "http://127.0.0.1:3333/health"]
      interval: 2s
      retries: 150
volumes:
  memforge:
