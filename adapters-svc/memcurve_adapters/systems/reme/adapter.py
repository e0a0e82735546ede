"""ReMe in this process, with a workspace for each agent."""

import shutil
from collections.abc import Sequence
from datetime import UTC
from importlib.metadata import version
from typing import Any

import frontmatter
from reme import ReMe as Application
from reme.config import resolve_app_config

from memcurve_adapters.embeddings import embedding_dimension
from memcurve_adapters.memory import Memory, Query, Setup
from memcurve_adapters.products.conversations import grouped, role
from memcurve_adapters.products.ids import IdMap
from memcurve_adapters.products.loop import wait
from memcurve_adapters.products.open_agents import OpenAgents
from memcurve_adapters.products.sizes import Parts, folder_size
from memcurve_adapters.products.swallowed import raising_logged
from memcurve_adapters.products.tracing import traced
from memcurve_adapters.storage import agent_path
from memcurve_contract.wire import Event, Hit, ListedMemory, ListReply, SizeReply

_PARTS: Parts = {
    "notes": ("payload", "*/daily/*"),
    "conversations": ("payload", "*/session/*"),
    "indexes": ("index", "*/metadata/*"),
}


class ReMe(Memory):
    version = version("reme-ai")
    durable = True

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.audit_origins = {"inspectability": "native", "provenance": "adapter"}
        self.max_batch = 50 if setup.settings["extract"] else 500
        self._config, self._ids = _config(setup), IdMap(setup.data)
        self._open = OpenAgents(setup.settings["workspaces"], self._start, lambda opened: wait(opened.close()))

    def store(self, agent: str, events: Sequence[Event]) -> None:
        if self.setup.settings["extract"]:
            for group in grouped(events, "session"):
                self._extract(agent, group)
            return
        for event in events:
            path = f"daily/{event.time.astimezone(UTC).date()}/{event.id}.md"
            about = {"source": event.source, "session": event.session, "time": event.time.isoformat()}
            self._run(
                agent, "write", path=path, name=event.id, description=event.source, content=event.text, metadata=about
            )
            self._ids.add(agent, [(path, event.id)])

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        if not (query.text.strip() and agent_path(self.setup.data, agent).exists()):
            return []
        return [
            Hit(text=chunk["text"], event_ids=self._ids.events(agent, chunk["path"]), score=chunk["scores"]["score"])
            for chunk in self._run(agent, "search", query=query.text, limit=query.k)["results"]
        ]

    def settle(self, agent: str) -> bool:
        if agent_path(self.setup.data, agent).exists():
            self._run(agent, "index_update")
        return True

    def list_memories(self, agent: str, cursor: str | None) -> ListReply:
        folder = agent_path(self.setup.data, agent)
        paths = sorted(note.relative_to(folder).as_posix() for note in folder.glob("daily/*/*.md"))
        return ListReply(memories=[self._listed(agent, path) for path in paths])

    def forget(self, agent: str, event_ids: Sequence[str]) -> int:
        def delete(path: str) -> None:
            self._run(agent, "delete", path=path)
            if self.setup.settings["extract"] and path.startswith("daily/"):
                # The day's page repeats each note's description.
                self._run(agent, "daily_reindex", date=path.split("/")[1])

        held = self._ids.forget(agent, event_ids, delete)
        self.settle(agent)
        return held

    def snapshot_size(self, agent: str | None) -> SizeReply:
        return folder_size(self.setup.data, _PARTS, self._ids)

    def clear(self, agent: str) -> None:
        self._open.drop(agent)
        if (folder := agent_path(self.setup.data, agent)).exists():
            shutil.rmtree(folder)
        self._ids.clear(agent)

    def _extract(self, agent: str, group: Sequence[Event]) -> None:
        """A session has one note a day, which its agent writes, or revises and may rename."""
        session, day = group[0].session, str(group[-1].time.astimezone(UTC).date())
        notes = self._run(agent, "daily_list", date=day)["notes"]
        old = next((note["path"] for note in notes if str(note.get("session_id")) == session), None)
        known = set(self._note(agent, old).content.splitlines() if old else ())
        messages = [
            {"name": event.source, "role": role(event), "content": event.text, "created_at": event.time.isoformat()}
            for event in group
        ]
        path = self._run(agent, "auto_memory", messages=messages, session_id=session, date=day)["path"]
        # So that forgetting also deletes its copy of the conversation.
        self._ids.add(agent, [(f"session/dialog/{session}.jsonl", event.id) for event in group])
        if path and old and path != old:
            self._ids.add(agent, [(path, event) for event in self._ids.events(agent, old)])
            self._ids.drop(agent, [old])
        if path:
            new = [(path, line) for line in self._note(agent, path).content.splitlines() if line not in known]
            self._ids.add(agent, traced(new, group))

    def _listed(self, agent: str, path: str) -> ListedMemory:
        note = self._note(agent, path)
        origin: dict[str, Any] = {"session": str(note["session_id"])} if "session_id" in note else {}
        if not self.setup.settings["extract"]:
            origin = {field: note[field] for field in ("source", "session", "time")}
        return ListedMemory(id=path, text=note.content, event_ids=self._ids.events(agent, path), **origin)

    def _note(self, agent: str, path: str) -> Any:
        return frontmatter.loads((agent_path(self.setup.data, agent) / path).read_text(encoding="utf-8"))

    def _start(self, agent: str) -> Any:
        application = Application(**self._config, workspace_dir=str(agent_path(self.setup.data, agent)))
        wait(application.start())
        return application

    def _run(self, agent: str, job: str, /, **arguments: object) -> Any:
        application = self._open[agent]
        # Without its embedder, it would go on by keywords alone.
        with raising_logged("reme"):
            reply = wait(application.run_job(job, **arguments))
            if not reply.success:
                raise RuntimeError(f"ReMe's {job} failed: {str(reply.answer)[:500]}")
        return reply.metadata


def _config(setup: Setup) -> dict[str, Any]:
    """Its defaults. As in its preset for benchmarks, a job that is called takes the place of watchers and timers."""
    config: dict[str, Any] = resolve_app_config(log_config=False)
    watcher, parts = config["jobs"]["index_update_loop"], config["components"]
    config["jobs"] = {name: job for name, job in config["jobs"].items() if job["backend"] == "base"}
    config["jobs"]["index_update"] = watcher | {"backend": "base", "steps": watcher["steps"][:1]}
    parts["agent_wrapper"] = {"default": parts["agent_wrapper"]["default"]}
    model = {"backend": "openai", "model": "default", "credential": {"api_key": "unused", "base_url": setup.models_url}}
    # Its limit of 65,536 tokens for a reply goes with its own default model, and others refuse it.
    parts["as_llm"]["default"] |= model | {"parameters": {}}
    if not setup.settings["extract"]:
        del parts["as_llm"], parts["agent_wrapper"]
    if setup.settings["embed"]:
        parts["as_embedding"] = {"default": model | {"dimensions": embedding_dimension(setup.models_url)}}
        parts["embedding_store"] = {"default": {"backend": "local", "as_embedding": "default"}}
        parts["file_store"]["default"]["embedding_store"] = "default"
    return config | {"timezone": "UTC", "enable_logo": False, "log_to_file": False, "log_to_console": False}
