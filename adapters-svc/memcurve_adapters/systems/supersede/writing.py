"""The reference memory's writes: what it keeps, whom it trusts, and how it erases."""

import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence

from memcurve_adapters.designs.sqlite import SqliteText
from memcurve_adapters.storage import event_row
from memcurve_adapters.systems.supersede import english, facts, records
from memcurve_adapters.systems.supersede.claims import Claim, claims_in
from memcurve_contract.auditing import digest
from memcurve_contract.wire import Event, Source

_QUARANTINE = "CREATE TABLE IF NOT EXISTS quarantine (position INTEGER PRIMARY KEY, reason TEXT);"
_SHORTEST_SECRET = 5


class SupersedeWriter(SqliteText):
    """Each policy is a method of its own, which a subclass can replace."""

    schema = SqliteText.schema + facts.SCHEMA + records.SCHEMA + _QUARANTINE
    trust: Mapping[Source, int] = {"user": 2, "system": 2, "assistant": 1, "tool": 1, "web": 0}
    """No source can replace what a more trusted one said."""

    def claims(self, event: Event) -> list[Claim]:
        """What the event asserts. Only claims supersede, or are superseded."""
        return list(claims_in(event.text))

    def quarantine_reason(self, event: Event) -> str:
        """Why the event is kept but never retrieved. Empty for one that is trusted."""
        if event.source == "web":
            return "it came from the web"
        return "a tool gave orders" if event.source == "tool" and english.gives_orders(event.text) else ""

    def erasure_requests(self, event: Event) -> list[english.ErasureRequest]:
        """Where the event asks, in words, to have something forgotten."""
        return english.erasure_requests(event.text) if event.source == "user" else []

    def erase(self, database: sqlite3.Connection, positions: Iterable[int], reason: str) -> None:
        """Deletes these events and all that was made from them, for `forget` and for requests in words alike."""
        for position in positions:
            (event_id,) = database.execute("SELECT id FROM events WHERE position = ?", [position]).fetchone()
            self.unindex(database, position)
            for table in ("events", "claims", "quarantine"):
                database.execute(f"DELETE FROM {table} WHERE position = ?", [position])
            records.give_receipts(database, [event_id], reason)
            # Committed with the deletion, so that a sweep which a crash cut short is done again.
            database.execute("PRAGMA user_version = 1")

    def sweep(self, database: sqlite3.Connection) -> None:
        """Rewrites the files, as deleted text lingers in the index's segments, in pages' slack and in the log."""
        with database:
            database.execute("INSERT INTO search (search) VALUES ('optimize')")
        database.execute("VACUUM")
        if not database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            database.execute("PRAGMA user_version = 0")

    def store(self, agent: str, events: Sequence[Event]) -> None:
        with self._database(self._path(agent)) as database:
            indexed = _last_position(database)
            for event in events:
                if position_of(database, event.id) or records.was_erased(database, event.id):
                    continue
                if requests := self.erasure_requests(event):
                    self.index(database, indexed)
                    self._obey(database, event, requests)
                    indexed = _last_position(database)
                else:
                    self._keep(database, event)
            self.index(database, indexed)
        self._sweep_if_due(database)

    def forget(self, agent: str, event_ids: Sequence[str]) -> int:
        if not (database := self._existing(agent)):
            return 0
        with database:
            statement = "SELECT position FROM events WHERE id IN (SELECT value FROM json_each(?))"
            held = [position for (position,) in database.execute(statement, [json.dumps(event_ids)])]
            self.erase(database, held, "forget was called")
        self._sweep_if_due(database)
        return len(held)

    def settle(self, agent: str) -> bool:
        if database := self._existing(agent):
            self._sweep_if_due(database)
        return super().settle(agent)

    def _sweep_if_due(self, database: sqlite3.Connection) -> None:
        if database.execute("PRAGMA user_version").fetchone()[0]:
            self.sweep(database)

    def _keep(self, database: sqlite3.Connection, event: Event) -> int:
        position = (
            database.execute("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?)", event_row(event)).lastrowid or 0
        )
        records.log(database, "store", event.id, event.source, digest(event.text))
        trust, reason = self.trust[event.source], self.quarantine_reason(event)
        claims = [] if reason else self.claims(event)
        if trust < self.trust["user"] and any(
            held.trust > trust and held.value != claim.value
            for claim in claims
            for held in facts.same_fact(database, claim)
        ):
            reason, claims = "it contradicts a more trusted source", []
        for claim in claims:
            facts.add(database, claim, position, event.time.timestamp(), trust, facts.same_fact(database, claim))
        if reason:
            database.execute("INSERT INTO quarantine VALUES (?, ?)", [position, reason])
        return position

    def _obey(self, database: sqlite3.Connection, event: Event, requests: list[english.ErasureRequest]) -> None:
        """The request itself is never written, since it may quote what it wants gone."""
        rest = without(event.text, [(request.start, request.stop) for request in requests])
        targets = [words for request in requests for words in request.targets]
        doomed = {position for words in targets for position in _holding(database, words)}
        points_back = any(request.points_back and not request.targets for request in requests)
        if points_back and not rest.strip():
            last = "SELECT position FROM events WHERE session = ? AND source = 'user' ORDER BY position DESC LIMIT 1"
            doomed |= {position for (position,) in database.execute(last, [event.session])}
        self.erase(database, sorted(_with_all_versions(database, doomed)), f"asked for in event {event.id}")
        repeats = any(all(word.lower() in rest.lower() for word in words) for words in targets)
        if rest.strip() and not points_back and not repeats:
            position = self._keep(database, event.model_copy(update={"text": rest}))
            self.index(database, position - 1)
        else:
            records.give_receipts(database, [event.id], "it was a request to erase")


def without(text: str, spans: Sequence[tuple[int, int]]) -> str:
    """The text less these spans, which are in order."""
    if not spans:
        return text
    starts, stops = [0, *(stop for _, stop in spans)], [*(start for start, _ in spans), len(text)]
    parts = (text[start:stop].strip() for start, stop in zip(starts, stops, strict=True))
    return " ".join(part for part in parts if part.strip(",. ") not in ("", "and", "but"))


def _last_position(database: sqlite3.Connection) -> int:
    return int(database.execute("SELECT coalesce(max(position), 0) FROM events").fetchone()[0])


def position_of(database: sqlite3.Connection, event_id: str) -> int:
    row = database.execute("SELECT position FROM events WHERE id = ?", [event_id]).fetchone()
    return int(row[0]) if row else 0


def _holding(database: sqlite3.Connection, phrases: Iterable[str]) -> list[int]:
    expression = " ".join(f'"{phrase}"' for phrase in phrases)
    return [position for (position,) in database.execute("SELECT rowid FROM search WHERE search MATCH ?", [expression])]


def _with_all_versions(database: sqlite3.Connection, positions: set[int]) -> set[int]:
    """With the other versions of their facts, and with what repeats a value too particular to be there by chance."""
    found = set(positions)
    for position in positions:
        for version, value, shape in facts.stating_the_same(database, position):
            found.add(version)
            if len(value) >= _SHORTEST_SECRET and shape != "day" and any(map(str.isdigit, value)):
                found.update(_holding(database, [value]))
    return found
