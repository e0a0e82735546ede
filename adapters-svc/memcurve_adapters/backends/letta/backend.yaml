name: letta
summary: Letta's server, the last release that has one.
ports: {api: 8283}
after: [postgres]
# Its data is all in PostgreSQL.
role: logs
