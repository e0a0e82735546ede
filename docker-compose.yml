# The lab: Grafana on http://127.0.0.1:3000, the REST API and the live page on http://127.0.0.1:8000.
# Settings are in docs/docker.md. The controller and the collector hold the Docker socket: see docs/security.md.
name: memcurve

x-lab: &lab
  image: ${MEMCURVE_IMAGE:-memcurve:local}
  pull_policy: never
  restart: unless-stopped
  # These services stand on the systems' network and on the database's, and must not route between them.
  sysctls: {net.ipv4.ip_forward: 0}
  extra_hosts: ["host.docker.internal:host-gateway"]
  networks: [backend, systems]
  depends_on:
    secrets: {condition: service_completed_successfully}

# A health check is load on the machine that is being measured, so it starts no interpreter.
x-health: &health
  test:
    - CMD
    - bash
    - -c
    - >-
      exec 3<>/dev/tcp/127.0.0.1/$$MEMCURVE_PORT &&
      printf 'GET /health HTTP/1.0\r\nHost: localhost\r\n\r\n' >&3 && read -r _ status _ <&3 && test "$$status" = 200
  interval: 5s
  timeout: 10s
  retries: 5
  start_period: 120s

services:
  # Makes this install's passwords, once. Each is in a volume of its own, so that a service sees only what it needs.
  secrets:
    image: ${MEMCURVE_IMAGE:-memcurve:local}
    pull_policy: ${MEMCURVE_PULL_POLICY:-build}
    build:
      context: .
      args:
        PYTHON_IMAGE: &python ${MEMCURVE_PYTHON_IMAGE:-python:3.12.11-slim-bookworm}
        COMPOSE_IMAGE: ${MEMCURVE_COMPOSE_IMAGE:-docker/compose-bin:v2.40.3}
    command:
      - sh
      - -ec
      - |
        for name in database/password reader/password grafana/admin-password lab/token metrics/token; do
          test -s "/secrets/$$name" || python -c 'import secrets; print(secrets.token_hex(24), end="")' >"/secrets/$$name"
        done
    network_mode: none
    volumes:
      - database-secret:/secrets/database
      - reader-secret:/secrets/reader
      - grafana-secret:/secrets/grafana
      - lab-secret:/secrets/lab
      - metrics-secret:/secrets/metrics

  controller:
    <<: *lab
    command: [memcurve, serve, --host, 0.0.0.0, --port, "8000"]
    environment:
      MEMCURVE_PORT: 8000
      MEMCURVE_HOME: /var/lib/memcurve
      MEMCURVE_DATABASE_URL: postgresql://memcurve@results-db/memcurve
      MEMCURVE_DATABASE_PASSWORD_FILE: /secrets/database/password
      MEMCURVE_READER_PASSWORD_FILE: /secrets/reader/password
      MEMCURVE_LAB_TOKEN_FILE: /secrets/lab/token
      MEMCURVE_METRICS_TOKEN_FILE: /secrets/metrics/token
      MEMCURVE_DEFAULT_LAUNCHER: docker
      MEMCURVE_PYTHON_IMAGE: *python
      MEMCURVE_PGVECTOR_IMAGE: ${MEMCURVE_PGVECTOR_IMAGE:-}
      MEMCURVE_NODE_IMAGE: ${MEMCURVE_NODE_IMAGE:-}
      MEMCURVE_PUBLISHED_ON: ${MEMCURVE_BIND:-127.0.0.1}
      MEMCURVE_API_TOKEN: ${MEMCURVE_API_TOKEN:-}
      MEMCURVE_ALLOWED_HOSTS: controller,${MEMCURVE_ALLOWED_HOSTS:-}
      MEMCURVE_ALLOW: ${MEMCURVE_ALLOW:-}
      MEMCURVE_STARTER: ${MEMCURVE_STARTER:-1}
      MEMCURVE_GPU: ${MEMCURVE_GPU:-auto}
      MEMCURVE_GRAFANA_URL: http://127.0.0.1:${MEMCURVE_GRAFANA_PORT:-3000}
    env_file: [{path: tokens.env, required: false}]
    ports: ["${MEMCURVE_BIND:-127.0.0.1}:${MEMCURVE_API_PORT:-8000}:8000"]
    volumes:
      - &socket ${MEMCURVE_DOCKER_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock
      - home:/var/lib/memcurve
      - database-secret:/secrets/database:ro
      - reader-secret:/secrets/reader:ro
      - lab-secret:/secrets/lab:ro
      - metrics-secret:/secrets/metrics:ro
    healthcheck: *health
    # Time to save the run in hand and to remove its containers.
    stop_grace_period: 60s
    depends_on:
      results-db: {condition: service_healthy}
      collector: {condition: service_healthy}
      models: {condition: service_healthy}

  collector:
    <<: *lab
    command: [sh, -c, 'MEMCURVE_COLLECTOR_TOKEN=$$(cat /secrets/lab/token) exec python -m memcurve_collector']
    environment:
      MEMCURVE_HOST: 0.0.0.0
      MEMCURVE_PORT: 8300
      MEMCURVE_CGROUP_ROOT: /host/cgroup
    # To read other containers' processes, cgroups and volumes.
    pid: host
    cgroup: host
    cap_add: [SYS_PTRACE]
    volumes:
      - *socket
      - /sys/fs/cgroup:/host/cgroup:ro
      - lab-secret:/secrets/lab:ro
    healthcheck: *health

  models:
    <<: *lab
    command: [sh, -c, 'MEMCURVE_MODELS_TOKEN=$$(cat /secrets/lab/token) exec python -m memcurve_models']
    environment:
      MEMCURVE_HOST: 0.0.0.0
      MEMCURVE_PORT: 8200
      MEMCURVE_MODELS_ON_DEMAND: 1
      MEMCURVE_MODELS_CACHE: /cache/embeddings
      MEMCURVE_MODEL_FOLDER: /model
      HF_HOME: /cache/huggingface
    volumes:
      - model-cache:/cache
      - ${MEMCURVE_MODEL_FOLDER:-no-model}:/model:ro
      - lab-secret:/secrets/lab:ro
    healthcheck: *health

  results-db:
    image: ${MEMCURVE_POSTGRES_IMAGE:-postgres:18.1-bookworm}
    restart: unless-stopped
    # Not every PostgreSQL image reads a password file, or names its entry point as the official one does.
    entrypoint:
      - sh
      - -c
      - >-
        POSTGRES_PASSWORD=$$(cat /secrets/database/password)
        exec "$$(command -v docker-entrypoint.sh || command -v postgres-entrypoint)" postgres
    environment:
      POSTGRES_USER: memcurve
    volumes:
      - results:/var/lib/postgresql
      - database-secret:/secrets/database:ro
    networks: [backend]
    healthcheck:
      <<: *health
      test: [CMD, pg_isready, -q, -h, 127.0.0.1, -U, memcurve]
    depends_on:
      secrets: {condition: service_completed_successfully}

  prometheus:
    image: ${MEMCURVE_PROMETHEUS_IMAGE:-prom/prometheus:v3.5.0}
    restart: unless-stopped
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
      - metrics-secret:/secrets/metrics:ro
    networks: [backend]
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]
    depends_on: [collector, models]

  grafana:
    image: ${MEMCURVE_GRAFANA_IMAGE:-grafana/grafana:12.4.15}
    restart: unless-stopped
    # Anyone may look only where only this machine can connect.
    entrypoint:
      - sh
      - -c
      - 'case $$PUBLISHED_ON in 127.*) ;; *) export GF_AUTH_ANONYMOUS_ENABLED=false ;; esac; exec /run.sh'
    environment:
      PUBLISHED_ON: ${MEMCURVE_BIND:-127.0.0.1}
    ports: ["${MEMCURVE_BIND:-127.0.0.1}:${MEMCURVE_GRAFANA_PORT:-3000}:3000"]
    volumes:
      - ./grafana/grafana.ini:/etc/grafana/grafana.ini:ro
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
      - grafana-secret:/secrets/grafana:ro
      - reader-secret:/secrets/reader:ro
    networks: [backend]
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]
    depends_on:
      controller: {condition: service_healthy}
      prometheus: {condition: service_healthy}

networks:
  backend:
  # Systems under test join this one alone, so they reach neither the database nor Grafana.
  systems:
    internal: true

volumes:
  home:
  results:
  model-cache:
  no-model:
  prometheus:
  grafana:
  database-secret:
  reader-secret:
  grafana-secret:
  lab-secret:
  metrics-secret:
