services:
  mcp:
    image: ${MEMCURVE_SETTING_IMAGE:?}
    environment:
      MEMCURVE_PORT: ${MEMCURVE_SETTING_PORT:?}
      MEMCURVE_DATA: /data
      MEMCURVE_MODELS_URL: ${MEMCURVE_MODELS_URL:-}
    volumes: ["mcp:/data"]
volumes:
  mcp:
