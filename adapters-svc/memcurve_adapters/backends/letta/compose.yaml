# Unverified: it needs public images. It builds from the same packages as the local recipe.
services:
  letta:
    build: .
    environment:
      MEMCURVE_BACKENDS: ${MEMCURVE_BACKENDS:?}
    healthcheck:
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/8283"]
      interval: 2s
      retries: 150
