services:
  shelf:
    image: ${SHELF_IMAGE}
    command: [python, /server.py, 0.0.0.0, "8080"]
    working_dir: /data
    environment: {PASSWORD: "${MEMCURVE_PASSWORD}"}
    volumes: ["./server.py:/server.py:ro", "shelf:/data"]
    healthcheck:
      test: [CMD, python, -c, "import socket; socket.create_connection(('127.0.0.1', 8080))"]
      interval: 1s
      retries: 60
volumes:
  shelf:
