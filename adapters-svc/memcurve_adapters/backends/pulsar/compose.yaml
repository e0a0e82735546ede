services:
  pulsar:
    image: apachepulsar/pulsar:4.2.1
    command: [bin/pulsar, standalone, --advertised-address, pulsar, --no-functions-worker, --no-stream-storage]
    environment:
      PULSAR_MEM: -Xms640m -Xmx640m -XX:MaxDirectMemorySize=640m
      # As locally. The image's own choice, ZGC, maps the heap several times on some Java releases.
      PULSAR_GC: -XX:+UseG1GC -XX:+AlwaysPreTouch -XX:+PerfDisableSharedMem
    volumes: ["pulsar:/pulsar/data"]
    healthcheck:
      # Not pulsar-admin, a second Java machine whose RAM and CPU would count as the server's.
      test: [CMD, curl, --fail, --silent, --output, /dev/null, "http://127.0.0.1:8080/admin/v2/namespaces/pulsar/system"]
      interval: 5s
      retries: 60
volumes:
  pulsar:
