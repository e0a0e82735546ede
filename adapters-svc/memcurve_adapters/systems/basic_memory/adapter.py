"""Basic Memory through its MCP tools, in this process, with a project for each agent and a note for each event."""

import os
import re
import sqlite3
import sys
from collections.abc import Sequence
from contextlib import AsyncExitStack
from hashlib import sha256
from importlib.metadata import version
from typing import Any

import basic_memory.mcp.tools  # noqa: F401  It registers the tools.
import frontmatter
from basic_memory.index.local_schedulers import drain_background_tasks
from basic_memory.index.note_content_materialization import drain_pending_materializations
from basic_memory.mcp.server import mcp
from fastmcp import Client
from fastmcp.exceptions import ToolError
from loguru import logger

from memcurve_adapters.designs.paging import resume_at
from memcurve_adapters.embeddings import embedding_dimension
from memcurve_adapters.memory import Memory, Query, RefusalError, Setup
from memcurve_adapters.products.conversations import with_speaker
from memcurve_adapters.products.ids import IdMap
from memcurve_adapters.products.loop import wait
from memcurve_adapters.products.sizes import Parts, folder_size
from memcurve_adapters.variables import UsageError
from memcurve_contract.wire import Event, Hit, ListedMemory, ListReply, SizeReply

_TITLE_WORDS, _TITLE_CHARACTERS, _PAGE = 8, 50, 100
_LONGEST_QUERY = 5000
_PARTS: Parts = {"notes": ("payload", "notes/*"), "write log": ("log", "*.db-*"), "database": ("index", "*.db")}


class BasicMemory(Memory):
    version = version("basic-memory")
    durable = True
    max_batch = 20

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        if not hasattr(sqlite3.Connection, "enable_load_extension"):
            raise UsageError("This Python cannot load Basic Memory's vector index. Use another, or --launcher docker.")
        os.environ["BASIC_MEMORY_SEMANTIC_EMBEDDING_DIMENSIONS"] = str(embedding_dimension(setup.models_url))
        os.environ["BASIC_MEMORY_SEMANTIC_MIN_SIMILARITY"] = str(setup.settings["min_similarity"])
        self.audit_origins = {"inspectability": "native", "provenance": "adapter"}
        self._ids, self._stack = IdMap(setup.data), AsyncExitStack()
        self._failures: list[str] = []
        logger.remove()
        logger.add(sys.stderr, level="WARNING", diagnose=False, backtrace=False)
        # Its workers write and embed after the tool has answered, and only log what fails.
        logger.add(self._failures.append, level="ERROR", filter="basic_memory.index", diagnose=False, backtrace=False)
        self._client = wait(self._stack.enter_async_context(Client(mcp)))
        self._projects = {project["name"] for project in self._call("list_memory_projects")["projects"]}

    def store(self, agent: str, events: Sequence[Event]) -> None:
        if (project := _project(agent)) not in self._projects:
            folder = self.setup.data / "notes" / project
            self._call("create_memory_project", project_name=project, project_path=str(folder))
            self._projects.add(project)
        for event in events:
            self._ids.add(agent, [(self._write(project, event), event.id)])

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        if len(query.text) > _LONGEST_QUERY:
            # Its database would be busy for minutes, and hold up every later call.
            raise RefusalError(f"Basic Memory stalls on {len(query.text)} characters. Keep to {_LONGEST_QUERY}.")
        found = self._search(agent, query=query.text, page_size=query.k)["results"] if query.text.strip() else []
        return [
            Hit(text=note.get("content", ""), event_ids=self._ids.events(agent, note["file_path"]), score=note["score"])
            for note in found
        ]

    def settle(self, agent: str) -> bool:
        wait(drain_pending_materializations())
        wait(drain_background_tasks())
        if failures := self._failures[:]:
            self._failures.clear()
            raise RuntimeError(f"Basic Memory failed in the background: {failures[0][:300]} {failures[0][-300:]}")
        return True

    def list_memories(self, agent: str, cursor: str | None) -> ListReply:
        page = resume_at(cursor) or 1
        found = self._search(agent, note_types=["note"], entity_types=["entity"], page=page, page_size=_PAGE)
        wait(drain_pending_materializations())
        memories = [self._listed(agent, note["file_path"]) for note in found["results"]]
        return ListReply(memories=memories, cursor=str(page + 1) if found["has_more"] else None)

    def forget(self, agent: str, event_ids: Sequence[str]) -> int:
        def delete(path: str) -> None:
            if not self._call("delete_note", identifier=path, project=_project(agent))["deleted"]:
                raise RuntimeError(f"Basic Memory did not delete {path}")

        return self._ids.forget(agent, event_ids, delete)

    def snapshot_size(self, agent: str | None) -> SizeReply:
        return folder_size(self.setup.data, _PARTS, self._ids)

    def clear(self, agent: str) -> None:
        if (project := _project(agent)) in self._projects:
            self.settle(agent)
            wait(self._client.call_tool("delete_project", {"project_name": project, "delete_notes": True}))
            self._projects.remove(project)
        self._ids.clear(agent)

    def _listed(self, agent: str, path: str) -> ListedMemory:
        """From its file, since a search gives no front matter, and cuts a long note."""
        note = frontmatter.loads((self.setup.data / "notes" / _project(agent) / path).read_text(encoding="utf-8"))
        origin = {"source": note.get("source"), "session": note.get("session"), "time": note.get("created")}
        return ListedMemory(id=path, text=note.content, event_ids=self._ids.events(agent, path), **origin)

    def _write(self, project: str, event: Event) -> str:
        """The note's path. Its title is embedded and searched too, so it holds an id only where it must."""
        title = " ".join(re.findall(r"[^\W_]+", event.text[:500])[:_TITLE_WORDS])[:_TITLE_CHARACTERS].strip() or "note"
        time = event.time.isoformat()
        about = {"created": time, "modified": time, "source": event.source, "session": event.session}
        note = {"project": project, "directory": "", "content": with_speaker(event), "metadata": about}
        try:
            return str(self._call("write_note", title=title, **note)["file_path"])
        except ToolError as error:
            if "NOTE_ALREADY_EXISTS" not in str(error):
                raise
        return str(self._call("write_note", title=f"{title} {event.id}", overwrite=True, **note)["file_path"])

    def _search(self, agent: str, **arguments: object) -> Any:
        if _project(agent) not in self._projects:
            return {"results": [], "has_more": False}
        return self._call("search_notes", project=_project(agent), **arguments)

    def _call(self, tool: str, **arguments: object) -> Any:
        reply = wait(self._client.call_tool(tool, {**arguments, "output_format": "json"})).structured_content["result"]
        if isinstance(reply, str):
            # A search that fails answers with advice for a model.
            raise RuntimeError(f"Basic Memory's {tool} failed: {reply[:500]}")
        return reply


def _project(agent: str) -> str:
    """It takes Ann and ann for one project."""
    return f"agent-{sha256(agent.encode()).hexdigest()[:16]}"
