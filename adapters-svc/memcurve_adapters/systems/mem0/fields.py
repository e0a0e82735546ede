"""An event's fields, and limits on them, in mem0's terms."""

from memcurve_contract.wire import Event, Filter


def message_of(event: Event) -> dict[str, str]:
    # mem0 drops a system message when it stores verbatim, and any other role when it extracts.
    return {"role": "assistant" if event.source == "assistant" else "user", "content": event.text}


def metadata_of(event: Event) -> dict[str, object]:
    own = {"event_id": event.id, "session": event.session, "source": event.source}
    # On pgvector, ranges are over numbers only.
    times = {"created_at": event.time.isoformat(), "time": event.time.timestamp()}
    return {**own, **times, **{_key(name): value for name, value in event.metadata.items()}}


def filters_of(agent: str, limits: Filter | None) -> dict[str, object]:
    filters: dict[str, object] = {"user_id": agent}
    if limits is None:
        return filters
    if limits.session is not None:
        filters["session"] = limits.session
    bounds = {"gte": limits.after, "lt": limits.before}
    if within := {operator: time.timestamp() for operator, time in bounds.items() if time}:
        filters["time"] = within
    # A bare * would be a wildcard.
    return filters | {_key(name): {"eq": value} for name, value in (limits.metadata or {}).items()}


def _key(name: str) -> str:
    """Apart from mem0's own keys, and without the dots and spaces that Qdrant reads as a path."""
    return f"m{name.encode().hex()}"
