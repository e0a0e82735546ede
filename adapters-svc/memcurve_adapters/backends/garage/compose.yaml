# Unverified: it needs a public image.
services:
  garage:
    image: dxflrs/garage:v2.2.0
    environment:
      RUST_LOG: warn
    configs:
      - {source: garage-settings, target: /etc/garage.toml}
    volumes: ["garage:/var/lib/garage"]
    healthcheck:
      # The image has no shell.
      test: [CMD, /garage, status]
      interval: 5s
      retries: 60
configs:
  garage-settings:
    content: |
      metadata_dir = "/var/lib/garage/meta"
      data_dir = "/var/lib/garage/data"
      replication_factor = 1
      rpc_bind_addr = "127.0.0.1:3901"
      rpc_public_addr = "127.0.0.1:3901"
      rpc_secret = "${MEMCURVE_PASSWORD}${MEMCURVE_PASSWORD}"

      [s3_api]
      s3_region = "garage"
      api_bind_addr = "0.0.0.0:3900"

      [admin]
      api_bind_addr = "0.0.0.0:3903"
      admin_token = "${MEMCURVE_PASSWORD}"
volumes:
  garage:
