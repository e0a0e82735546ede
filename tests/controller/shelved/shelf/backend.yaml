name: shelf
summary: Holds 50 MB of heap, and writes for each event 4 KiB of vectors and 8 KiB of journal.
ports: {http: 8080}
data: /data
layout: {"*.vec": vectors, journal: logs}
probe: absent
