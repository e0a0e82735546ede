"""A small MCP memory server on the official SDK, for the bridge's tests. Given a port, it serves HTTP."""

import json
import os
import sys
from itertools import count

import uvicorn
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from starlette.responses import Response

KEY = os.environ.get("NOTES_KEY", "")
server, projects, numbers = MCPServer("notes", version="1.2", log_level="ERROR"), {}, count(1)


def ranked(project_id, query):
    if project_id not in projects:
        raise ToolError("no such project")
    shared = {key: len(set(query.split()) & set(text.split())) for key, text in projects[project_id].items()}
    best_first = sorted(filter(shared.get, shared), key=lambda key: -shared[key])
    return [
        {"memory": {"keypath": key, "content": projects[project_id][key]}, "score": shared[key]} for key in best_first
    ]


@server.tool()
def set_note(project_id: str, keypath: str, content: str) -> str:
    if content == "leak":
        print(f"logged in with {KEY} and {sys.argv[1:]}", file=sys.stderr, flush=True)
        raise ToolError(f"the key {KEY} has run out")
    projects.setdefault(project_id, {})[keypath] = content
    return "Stored."


@server.tool()
def add_note(project_id: str, content: str) -> str:
    projects.setdefault(project_id, {})[key := f"note-{next(numbers)}"] = content
    return json.dumps({"created": {"id": key}})


@server.tool()
def search(project_id: str, query: str) -> str:
    return json.dumps({"results": ranked(project_id, query)})


@server.tool()
def search_in_prose(project_id: str, query: str, limit: int) -> str:
    notes = [hit["memory"] for hit in ranked(project_id, query)[:limit]]
    return "".join(f"Note {note['keypath']}: {note['content']}\n---\n" for note in notes) or "Nothing found."


@server.tool(structured_output=False)
def search_in_blocks(project_id: str, query: str) -> list[str]:
    return [json.dumps(hit["memory"] | {"tags": []}) for hit in ranked(project_id, query)]


@server.tool()
def list_notes(project_id: str, after: str = "0") -> str:
    notes, end = [{"id": key, "content": text} for key, text in projects.get(project_id, {}).items()], int(after) + 2
    return json.dumps({"notes": notes[int(after) : end], "more": str(end) if end < len(notes) else None})


@server.tool()
def delete_note(project_id: str, keypath: str) -> str:
    del projects[project_id][keypath]
    return "Deleted."


@server.tool()
def delete_project(project_id: str) -> str:
    projects.pop(project_id, None)
    return "Deleted."


def serve(port, host):
    app = server.streamable_http_app(host=host)

    async def guarded(scope, receive, send):
        refused = KEY and scope["type"] == "http" and (b"x-api-key", KEY.encode()) not in scope["headers"]
        await (Response(status_code=401) if refused else app)(scope, receive, send)

    uvicorn.run(guarded, host=host, port=port, log_level="error")


if sys.argv[1:2] and sys.argv[1].isdecimal():
    serve(int(sys.argv[1]), os.environ.get("NOTES_HOST", "127.0.0.1"))
else:
    server.run()
