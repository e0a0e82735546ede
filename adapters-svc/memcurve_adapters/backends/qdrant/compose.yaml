# Unverified: this file passes `docker compose config`, but its image has never been run by the lab.
services:
  qdrant:
    image: qdrant/qdrant:v1.18.0
    environment:
      QDRANT__TELEMETRY_DISABLED: "true"
      QDRANT__SERVICE__ENABLE_CORS: "false"
    volumes: ["qdrant:/qdrant/storage"]
    ulimits:
      nofile: 65535
    healthcheck:
      # The image has no curl. Qdrant listens only once it has loaded its collections.
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/6333 && : </dev/tcp/127.0.0.1/6334"]
      interval: 2s
      retries: 150
volumes:
  qdrant:
