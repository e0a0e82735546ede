# Unverified: it needs public images. It builds from the same packages as the local recipe.
services:
  openviking:
    build: .
    environment:
      MEMCURVE_BACKENDS: ${MEMCURVE_BACKENDS:?}
      MEMCURVE_MODELS_URL: ${MEMCURVE_MODELS_URL:-}
      MEMCURVE_SETTINGS: ${MEMCURVE_SETTINGS:?}
    volumes: ["openviking:/data"]
    healthcheck:
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/1933"]
      interval: 2s
      retries: 150
volumes:
  openviking:
