name: mcp-memory
summary: The reference MCP memory server, a graph in one JSON Lines file, searched for the whole query as a substring.
verified: real
event_time: none
caveat: >-
  It finds only texts that contain the whole query, so a question finds almost nothing. It is meant for an agent that
  searches by name. Each agent has a server process of its own, and an agent's first call includes its start.
capabilities: [list, forget, idempotent, durable]
# Our summary of the example prompt in its README.
instructions: >-
  Start each conversation by reading what the memory has that bears on it. Watch for new facts about the people and
  organisations involved, their habits, preferences, goals and ties, and store each under the name of what it
  concerns.
product:
  kind: server
  version: "@modelcontextprotocol/server-memory 2026.8.31"
  licence: MIT
  advice: ["https://github.com/modelcontextprotocol/servers/tree/main/src/memory"]
  exercised: create_entities, search_nodes, read_graph, open_nodes and delete_entities over stdio, with an entity for each event.
  not_exercised: Relations, adding observations to an entity, and an agent's own choice of names and search words.
  changed:
    MEMORY_FILE_PATH: A file for each agent, since the server knows no users.
    k: It has no limit or ranking, so the first k matches are given, oldest first.
  verification: >-
    The real server passes the check, and has run LoCoMo's conv-30 and the safety suite. It has run in a container whose
    Node.js was conda-forge's, in place of the public image.
  findings:
    - Every call reads the whole file, and every write rewrites it.
    - An entity whose name is taken is dropped without an error.
programs: ["node|micromamba"]
params:
  servers: {type: int, default: 8, min: 1, help: "The most servers that run at once. Beyond it, the idlest is stopped until it is needed."}
