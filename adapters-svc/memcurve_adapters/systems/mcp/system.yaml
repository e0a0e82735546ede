name: mcp
summary: Any MCP memory server, over stdio or Streamable HTTP, by a mapping of its tools.
verified: real
caveat: >-
  The tools are called as the plan maps them, one event a call, and not by an agent. Times include the MCP client's.
  The bridge keeps a map of ids, which counts in its disk and is reported apart.
capabilities: []
product:
  kind: server
  version: mcp 2.4.1, the official Python SDK
  licence: MIT
  exercised: Tools for storing, searching and clearing, and where they are mapped, for listing, forgetting and consolidating.
  not_exercised: Resources, prompts, sampling, OAuth, and the older SSE transport.
  verification: >-
    Against the reference server over stdio, and against a small server of the lab's own on the official SDK: over stdio, where
    it passes the check, from a file in Memstate's format, over Streamable HTTP and in a container. Memstate's service was not called.
one_of: [command, url, config, image]
needs:
  - {backend: ./server, given: [image]}
params:
  command: {type: command, default: "", help: "A command line that starts the server on stdio, as one string."}
  url: {type: url, default: "", help: The endpoint of a running server that speaks Streamable HTTP.}
  config: {type: path, default: "", help: "A NAME-adapter.json of Memstate's benchmark, which has a command and tools."}
  image: {type: image, default: "", help: "An image that speaks Streamable HTTP at /mcp, and keeps its data in /data."}
  port: {type: int, default: 8000, min: 1, max: 65535, help: On which the image listens.}
  tools: {type: mapping, default: {}, help: "The tool and arguments for each call. See docs/mcp.md."}
  per_agent: {type: bool, default: false, help: "Starts a server for each agent, in a folder of its own."}
  token_header: {type: str, default: Authorization, help: "The header for the token that token_env names."}
  wait_s: {type: float, default: 0, min: 0, help: "How long the server takes to make a store searchable, if it says nothing."}
  durable: {type: bool, default: false, help: Declares that what was stored survives a restart.}
