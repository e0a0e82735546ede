name: tencentdb
summary: The user's own copy of TencentDB Agent Memory's gateway, standalone on SQLite.
ports: {api: 8420}
programs: ["node|micromamba"]
data: /data/tdai-memory
layout: {"*.db-wal": logs, "*.db": payload, conversations: payload, records: payload}
