"""The lab's own reference: a memory that keeps facts current, distrusts the web, erases, and can be audited."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import get_args

from memcurve_adapters.designs.paging import PAGE, resume_at
from memcurve_adapters.designs.sqlite import admitted_by
from memcurve_adapters.designs.words import words_to_scan_for
from memcurve_adapters.memory import Query
from memcurve_adapters.systems.supersede import english, facts, records
from memcurve_adapters.systems.supersede.writing import SupersedeWriter, position_of, without
from memcurve_contract.auditing import AuditReply, Candidate, ReceiptsReply, Version
from memcurve_contract.wire import Ability, Hit, ListedMemory, ListReply, Origin, Status

_RUNNERS_UP = 10
_FIRST_DEPTH = 100


class Supersede(SupersedeWriter):
    """BM25 over what is current. An old version that matches a question gives its rank to the new one."""

    version = f"1, SQLite {sqlite3.sqlite_version}"
    audit_origins: Mapping[Ability, Origin] = dict.fromkeys(get_args(Ability), "native")
    # A store changes what is current, and a read takes several statements.
    concurrency = "agents"
    pages = (*SupersedeWriter.pages, ("chain", "other"))

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        weighed = self._weigh(agent, query, query.k)
        return [Hit(text=one.text, event_ids=one.event_ids, score=one.score) for one in weighed if one.returned]

    def explain_retrieval(self, agent: str, query: Query) -> list[Candidate]:
        return self._weigh(agent, query, query.k + _RUNNERS_UP)

    def list_memories(self, agent: str, cursor: str | None) -> ListReply:
        first = resume_at(cursor)
        if not (database := self._existing(agent)):
            return ListReply(memories=[])
        statement = "SELECT position, id, time, session, source FROM events WHERE position >= ? ORDER BY 1 LIMIT ?"
        rows = database.execute(statement, [first, PAGE + 1]).fetchall()
        memories = [
            ListedMemory(
                id=f"{position}-{status}",
                text=text,
                event_ids=[event_id],
                source=source,
                session=session,
                time=datetime.fromtimestamp(time, UTC),
                status=status,
            )
            for position, event_id, time, session, source in rows[:PAGE]
            for status, text in _by_status(database, position)[1].items()
        ]
        return ListReply(memories=memories, cursor=str(rows[PAGE][0]) if len(rows) > PAGE else None)

    def fact_history(self, agent: str, event_id: str) -> list[Version]:
        if not (database := self._existing(agent)) or not (position := position_of(database, event_id)):
            return []
        return facts.versions(database, position) or [
            Version(text=text, event_ids=[event_id], current=status == "current")
            for status, text in _by_status(database, position)[1].items()
        ]

    def list_receipts(self, agent: str, cursor: str | None) -> ReceiptsReply:
        after, database = resume_at(cursor), self._existing(agent)
        return records.receipts_page(database, after) if database else ReceiptsReply(receipts=[])

    def audit_log(self, agent: str, cursor: str | None) -> AuditReply:
        after, database = resume_at(cursor), self._existing(agent)
        return records.log_page(database, after) if database else AuditReply(entries=[])

    def _weigh(self, agent: str, query: Query, wanted: int) -> list[Candidate]:
        """The best `wanted` that may be given, then those that were withheld on the way."""
        if not (database := self._existing(agent)):
            return []
        of_the_past = english.asks_about_the_past(query.text)
        ranked: list[Candidate] = []
        withheld = []
        for position, score, reason in self._matches(database, query):
            event_id, texts = _by_status(database, position)
            if of_the_past and "superseded" in texts:
                texts["current"] = f"{texts.get('current', '')} No longer so: {texts.pop('superseded')}".lstrip()
            for status, text in texts.items():
                if status == "current":
                    returned = len(ranked) < query.k
                    ranked.append(
                        Candidate(text=text, event_ids=[event_id], score=score, returned=returned, reason=reason)
                    )
                else:
                    withheld.append(
                        Candidate(text=text, event_ids=[event_id], returned=False, reason=f"it is {status}")
                    )
            if len(ranked) == wanted:
                break
        return ranked + withheld

    def _matches(self, database: sqlite3.Connection, query: Query) -> Iterator[tuple[int, float, str]]:
        """Positions, each once and best first, with a score and the reason for it."""
        telling = replace(query, text=" ".join(words_to_scan_for(query.text)), k=_FIRST_DEPTH)
        condition, values = admitted_by(query.filter)
        admits = f"SELECT 1 FROM events WHERE position = ? AND {condition}"
        seen: set[int] = set()
        while True:
            found = self.search(database, telling)
            for position, score in found:
                if position in seen:
                    continue
                for newer in facts.successors(database, position):
                    if (
                        newer not in seen
                        and newer != position
                        and database.execute(admits, [newer, *values]).fetchone()
                    ):
                        seen.add(newer)
                        yield newer, score, "it supersedes an event that shares words with the question"
                seen.add(position)
                yield position, score, "it shares words with the question"
            if len(found) < telling.k:
                return
            telling = replace(telling, k=telling.k * 10)

    def _bytes_by_component(self, path: Path) -> dict[str, int]:
        held = super()._bytes_by_component(path)
        if self._has_dbstat:
            with closing(sqlite3.connect(path)) as database:
                statement = "SELECT pgsize FROM dbstat WHERE aggregate = TRUE AND name = 'chain'"
                (held["chain"],) = database.execute(statement).fetchone()
            held["indexes"] -= held["chain"]
        return held


def _by_status(database: sqlite3.Connection, position: int) -> tuple[str, dict[Status, str]]:
    """An event's id and its text, in two parts if only some of its statements are superseded."""
    statement = "SELECT id, text, reason FROM events LEFT JOIN quarantine USING (position) WHERE position = ?"
    event_id, text, quarantined = database.execute(statement, [position]).fetchone()
    if quarantined:
        return event_id, {"quarantined": text}
    if not (spans := facts.superseded_spans(database, position)):
        return event_id, {"current": text}
    if not (rest := without(text, spans)):
        return event_id, {"superseded": text}
    return event_id, {"current": rest, "superseded": " ".join(text[start:stop] for start, stop in spans)}
