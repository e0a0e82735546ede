name: memforge
summary: The user's own build of MemForge's server.
ports: {api: 3333}
after: [postgres]
programs: ["node|micromamba"]
