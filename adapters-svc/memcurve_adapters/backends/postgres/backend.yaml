name: postgres
summary: PostgreSQL with pgvector, in a cluster of the cell's own.
programs: [postgres|micromamba]
ports: {sql: 5432}
database: postgresql://memcurve@{host}:{sql}/memcurve
data: /var/lib/postgresql
layout: {cluster/pg_wal: logs}
