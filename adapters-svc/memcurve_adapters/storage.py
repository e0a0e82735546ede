"""What the systems that write their own files share, so that their payloads are comparable."""

import json
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path

from memcurve_contract.wire import Event


def agent_path(data: Path, agent: str, suffix: str = "") -> Path:
    """A path of the agent's own. In hex, since some file systems take Ann and ann for one name."""
    return data / f"{agent.encode().hex()}{suffix}"


def file_bytes(path: Path) -> int:
    """The length of a file, or 0 where there is none."""
    return path.stat().st_size if path.exists() else 0


def event_row(event: Event) -> tuple[str, str, float, str, str, str | None]:
    """An event as plain values: id, text, Unix time, session, source, and any metadata as JSON."""
    metadata = json.dumps(event.metadata, ensure_ascii=False, separators=(",", ":")) if event.metadata else None
    return event.id, event.text, event.time.timestamp(), event.session, event.source, metadata


def pair_keys(metadata: Mapping[str, str] | None) -> list[str]:
    """A hex word for each pair, so that a filter can match it exactly and no query language reads a user's text."""
    return [sha256(json.dumps(pair).encode()).hexdigest()[:32] for pair in (metadata or {}).items()]
