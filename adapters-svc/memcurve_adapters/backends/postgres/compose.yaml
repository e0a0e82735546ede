services:
  postgres:
    image: ${MEMCURVE_PGVECTOR_IMAGE:-pgvector/pgvector:0.8.1-pg18}
    command:
      - postgres
      - --shared_buffers=${MEMCURVE_SETTING_SHARED_BUFFERS_MB:-128}MB
      - --client_connection_check_interval=1s
    environment:
      PGDATA: /var/lib/postgresql/cluster
      POSTGRES_USER: memcurve
      POSTGRES_PASSWORD: ${MEMCURVE_PASSWORD}
      POSTGRES_INITDB_ARGS: --locale=C.UTF-8 --auth=scram-sha-256
    # Parallel queries can need more than Docker's 64 MB. Only what is used is taken.
    shm_size: 1g
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      # Over TCP, on which the server that the image runs for its set-up does not listen.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=memcurve]
      interval: 2s
      retries: 150
volumes:
  postgres:
