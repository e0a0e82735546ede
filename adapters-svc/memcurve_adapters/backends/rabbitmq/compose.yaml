services:
  rabbitmq:
    image: rabbitmq:4.1-management
    # Its data folder is named after the host, and must be found again after a restart.
    hostname: rabbitmq
    environment:
      RABBITMQ_DEFAULT_USER: memcurve
      RABBITMQ_DEFAULT_PASS: ${MEMCURVE_PASSWORD}
    volumes: ["rabbitmq:/var/lib/rabbitmq"]
    healthcheck:
      # Not rabbitmq-diagnostics, a second Erlang machine whose RAM and CPU would count as the server's.
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/5672 && : </dev/tcp/127.0.0.1/15672"]
      interval: 5s
      retries: 60
volumes:
  rabbitmq:
