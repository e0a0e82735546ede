"""A user's events, of which each agent's rows in file order are a history, and questions traced to them."""

import ast
import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from unicodedata import normalize

from memcurve_contract.wire import Source
from memcurve_workloads.files.chats import SPEAKERS
from memcurve_workloads.files.columns import Columns, ReadOptions, as_label, as_text, label, rows, text
from memcurve_workloads.files.formats import read_records
from memcurve_workloads.files.records import InputFile, Record, quoted
from memcurve_workloads.files.store import RepeatedIdError, Store, StoredQuestion
from memcurve_workloads.files.times import parse_time, rfc3339
from memcurve_workloads.model import Event

ORDERS = {True: "day first", False: "month first"}
_REPLY = ":reply"
"""After a row's id, the id of its second event."""
_OTHER_VALUES = "*"
FILLED_IN = {
    "id": "events with no id, given their row number",
    "agent": "events with no agent, put in one history",
    "time": "events with no time, put a second after the one before",
    "session": "events with no session, put in one session",
    "source": "events with no source, taken as the user's",
}
_LONGEST_TIME = 60
_FIRST_TIME = datetime(2000, 1, 1, tzinfo=UTC)
# pandas writes 7 as 7.0 in a column with gaps.
_FLOAT = re.compile(r"^(-?\d+)\.0$")
_ITEM = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|-?\d++(?:\.\d++)?+"""
# numpy puts no commas between the items.
_LIST = re.compile(rf"\[\s*+(?:(?:{_ITEM})(?:[,\s]++|(?=])))*+]")


class Dates:
    """The plan gives the order, or else the first date that has one reading, such as 13/04/2025."""

    def __init__(self, day_first: bool | None, all_rows: Callable[[], Iterable[Record]]) -> None:
        self.day_first = day_first
        self._is_given = day_first is not None
        self._all_rows = all_rows
        self._settled_by = ""

    def time(self, row: Record, written: str) -> datetime:
        if self._is_given or _is_year_first(written):
            return row.time(written, self.day_first)
        if _reads(written, None):
            self._note_order(row, written)
        elif _reads(written, True) or _reads(written, False):
            if self.day_first is None:
                self._look_ahead()
            if self.day_first is not None:
                row.file.repairs[f"dates with two readings, taken {ORDERS[self.day_first]} like the file's others"] += 1
        return row.time(written, self.day_first)

    def _look_ahead(self) -> None:
        for row in self._all_rows():
            if not _is_year_first(written := label(row, "time")) and _reads(written, None):
                self._note_order(row, written)
                if self.day_first is not None:
                    return

    def _note_order(self, row: Record, written: str) -> None:
        if self.day_first is None:
            if (day_first := _reads(written, True)) != _reads(written, False):
                self.day_first, self._settled_by = day_first, f"{row.place} has {quoted(written)}, {ORDERS[day_first]}"
        elif not _reads(written, self.day_first):
            raise row.error(
                f"time {quoted(written)} is {ORDERS[not self.day_first]}, but {self._settled_by}. "
                "Write them all in one order, or as year-month-day."
            )


def _is_year_first(written: str) -> bool:
    return written[:4].isdecimal()


def is_time(written: str) -> bool:
    return len(written) < _LONGEST_TIME and (_reads(written, True) or _reads(written, False))


def _reads(written: str, day_first: bool | None) -> bool:
    try:
        parse_time(written, day_first)
    except ValueError:
        return False
    return True


class Histories:
    """Takes rows that have memcurve's columns, and fills in what they leave out."""

    def __init__(self, store: Store, dates: Dates, options: ReadOptions) -> None:
        self.agents: dict[str, int] = {}
        """Each agent's history. A file that names no agent has one, under the empty name."""
        self._store = store
        self._dates = dates
        self._latest: dict[int, datetime] = {}
        self._folded_names: dict[str, str] = {}
        self._values = {
            column: {old.lower(): new for old, new in pairs.items()} for column, pairs in options.values.items()
        }

    def read(self, rows: Iterable[Record], *, are_numbered: bool = False) -> None:
        """`are_numbered` says that the format has no ids, so that the lack of one is not counted."""
        try:
            for number, row in enumerate(rows, 1):
                self._add(self._mapped(row) if self._values else row, number, are_numbered)
            self._store.index_ids()
        except RepeatedIdError as repeat:
            problem = f"id {quoted(repeat.event_id)} is repeated. Give each event of an agent an id of its own."
            raise row.file.error(problem, repeat.place) from None

    def _mapped(self, row: Record) -> Record:
        fields = dict(row.fields)
        for column, values in self._values.items():
            written = label(row, column)
            fields[column] = values.get(written.lower()) or values.get(_OTHER_VALUES, written)
        return Record(row.file, row.place, fields)

    def _add(self, row: Record, number: int, is_numbered: bool) -> None:
        said, reply = text(row, "text"), text(row, "reply") if "reply" in row.fields else ""
        said, reply = "" if said.isspace() else said, "" if reply.isspace() else reply
        if not said:
            row.file.repairs["rows with a reply and no text" if reply else "rows with no text, skipped"] += 1
            if not reply:
                return
        event_id = label(row, "id") or (str(number) if is_numbered else _filled(row, "id", str(number)))
        agent = label(row, "agent") or _filled(row, "agent", "")
        history = self.agents[agent] if agent in self.agents else self._new_history(row, agent)
        time = self._time(row, history)
        session = label(row, "session") or _filled(row, "session", "default")
        if said:
            source = label(row, "source") or ("user" if "reply" in row.fields else _filled(row, "source", "user"))
            event = Event(said, time, session, SPEAKERS.get(source) or _source(row, source))
            self._store.add_event(history, event, event_id, row.place)
        if reply:
            event = Event(reply, time, session, "assistant")
            self._store.add_event(history, event, event_id + _REPLY if said else event_id, row.place)

    def _new_history(self, row: Record, agent: str) -> int:
        if self.agents and (not agent or "" in self.agents):
            raise row.error("some events name an agent and some do not. Name one for every event, or for none.")
        self.agents[agent] = self._store.add_history()
        self._store.agents.append(agent)
        folded = normalize("NFKC", agent).casefold()
        if (alike := self._folded_names.setdefault(folded, agent)) != agent:
            difference = "case" if alike.casefold() == agent.casefold() else "the form of their letters"
            row.file.repairs[f"agents named alike but for {difference}, kept apart"] += 1
        return self.agents[agent]

    def _time(self, row: Record, history: int) -> str:
        previous, written = self._latest.get(history), label(row, "time") or _filled(row, "time", "")
        if not (time := _in_utc(written)):
            time = self._dates.time(row, written) if written else _after(previous, row)
            written = rfc3339(time)
        if previous and time < previous:
            row.file.repairs["events earlier than the one before, kept in file order"] += 1
        self._latest[history] = time
        return written


def _in_utc(written: str) -> datetime | None:
    """Where it is written just as it is stored, as most are. Formatting a time takes longer than parsing its row."""
    if len(written) != len("2025-04-03T14:30:00Z") or written[4::3] != "--T::Z" or written[11:13] == "24":
        return None
    try:
        return datetime.fromisoformat(written)
    except ValueError:
        return None


def _after(previous: datetime | None, row: Record) -> datetime:
    try:
        return previous + timedelta(seconds=1) if previous else _FIRST_TIME
    except OverflowError:
        raise row.error("it has no time, and follows the last second of the year 9999. Give it a time.") from None


def _filled(row: Record, column: str, default: str) -> str:
    row.file.repairs[FILLED_IN[column]] += 1
    return default


def _source(row: Record, written: str) -> Source:
    if source := SPEAKERS.get(written.lower()):
        return source
    raise row.error(
        f"source {quoted(written)} is unknown. Use one of {', '.join(dict.fromkeys(SPEAKERS.values()))}, say what it "
        "means with --value source:WORD=user (options.values in a plan), or rename the column."
    )


def read_questions(file: InputFile, agents: Mapping[str, int], store: Store, options: ReadOptions) -> None:
    columns = Columns.of_questions(options)
    dates = Dates(options.day_first, lambda: rows(read_records(file.uncounted(), columns), columns))
    number = 0
    for number, row in enumerate(rows(read_records(file, columns), columns), 1):
        if not label(row, "question"):
            raise row.error("the question is empty. Fill it in, or remove the row.")
        ids = _evidence_ids(row, store)
        history = _history(row, ids, agents, store)
        evidence = [_position(row, event_id, history, store) for event_id in ids]
        # A row's id stands for its text and for its reply, unless the reply is named as well.
        lengths = [1 + (one + _REPLY not in ids and store.position(history, one + _REPLY) is not None) for one in ids]
        spans = zip(evidence, lengths, strict=True)
        answer_parts = _answer_parts(row, [one.text for at, n in spans for one in store.events(history, at, at + n)])
        time = label(row, "time")
        if not time:
            file.repairs["questions with no time, asked at the last event's"] += 1
        if not ids and answer_parts:
            file.repairs["questions with an answer but no evidence, left out of ranking"] += 1
        elif not ids:
            file.repairs["questions with no evidence or answer, taken as unanswerable"] += 1
        store.add_question(
            StoredQuestion(
                id=f"q{number}",
                history=history,
                text=text(row, "question"),
                time=rfc3339(dates.time(row, time)) if time else None,
                evidence=evidence,
                question_class=label(row, "class") or None,
                answer_parts=answer_parts,
                answerable=bool(ids or answer_parts),
                evidence_lengths=lengths,
            )
        )
    if not number:
        raise file.error("it holds no questions. Add some, or leave out --questions.")


def _evidence_ids(row: Record, store: Store) -> list[str]:
    if "evidence" not in row.fields:
        raise row.error(
            'there is no "evidence". Add it, with the ids of the events that answer the question; '
            "leave its value empty where there are none. If it has another name, say so with "
            "--question-column evidence=NAME, or in the plan: "
            "options: {question_columns: {evidence: NAME}}."
        )
    value = row.fields["evidence"]
    if isinstance(value, list):
        ids = [as_label(item, row, "evidence") for item in value]
    else:
        ids = _split(row, label(row, "evidence"), store)
    distinct = list(dict.fromkeys(ids))
    row.file.repairs["repeated evidence ids, dropped"] += len(ids) - len(distinct)
    return distinct


def _split(row: Record, cell: str, store: Store) -> list[str]:
    """Spaces separate ids. Another reading is taken only where that fails and every id of the other exists."""
    spaced = cell.split()
    if all(map(store.histories_with, spaced)):
        return spaced
    if store.histories_with(cell):
        return [cell]
    # pandas writes a list as ['a', 'b'].
    loose = [_FLOAT.sub(r"\1", word) for word in re.findall(r"""[^\s,;|\[\]'"]+""", cell)]
    if all(map(store.histories_with, loose)):
        row.file.repairs["evidence not written as ids between spaces, read as a list"] += 1
        return loose
    return spaced if any(map(store.histories_with, spaced)) else loose


def _history(row: Record, ids: list[str], agents: Mapping[str, int], store: Store) -> int:
    if agent := label(row, "agent"):
        agent = agent if agent in agents else _FLOAT.sub(r"\1", agent)
        if agent not in agents:
            known = "name no agent" if "" in agents else f"have {quoted(', '.join(agents))}"
            raise row.error(f"agent {quoted(agent)} has no events; the events {known}. Make the two files agree.")
        return agents[agent]
    if len(agents) == 1:
        return 0
    owners = [store.histories_with(event_id) for event_id in ids]
    for event_id, histories in zip(ids, owners, strict=True):
        if not histories:
            raise row.error(_names_no_event(event_id, ""))
    candidates = set.intersection(*owners) if owners else set()
    if len(candidates) != 1:
        raise row.error("the question names no agent, and its evidence does not point to exactly one. Add its agent.")
    row.file.repairs["questions with no agent, given that of their evidence"] += 1
    return candidates.pop()


def _position(row: Record, event_id: str, history: int, store: Store) -> int:
    position = store.position(history, event_id)
    if position is None:
        raise row.error(_names_no_event(event_id, label(row, "agent")))
    return position


def _names_no_event(event_id: str, agent: str) -> str:
    whose = f" of agent {quoted(agent)}" if agent else ""
    return (
        f"evidence {quoted(event_id)} names no event{whose}. "
        "Use the events' ids, or their row numbers from 1 if they have none. A row with no text is no event."
    )


def _answer_parts(row: Record, evidence: Sequence[str]) -> list[str]:
    """What a table did to an answer is undone, unless the evidence has it just so."""
    value = row.fields.get("answer")
    if isinstance(value, str) and _LIST.fullmatch(cell := label(row, "answer")) and not _stands_in(cell, evidence):
        row.file.repairs["answers written as a list, read as its parts"] += 1
        value = [_unquoted(item, row) for item in re.findall(_ITEM, cell)]
    parts = [as_text(part, row, "answer").strip() for part in (value if isinstance(value, list) else [value])]
    whole = [part if _stands_in(part, evidence) else _FLOAT.sub(r"\1", part) for part in parts]
    row.file.repairs["answers such as 7.0, read as whole numbers"] += whole != parts
    return [part for part in whole if part]


def _stands_in(answer: str, evidence: Sequence[str]) -> bool:
    return any(answer in event for event in evidence)


def _unquoted(item: str, row: Record) -> str:
    """A part as JSON or Python writes it."""
    if item[0] not in "'\"":
        return item
    try:
        part: str = json.loads(item) if item[0] == '"' else ast.literal_eval(item)
        part.encode()
    except (ValueError, SyntaxError):
        raise row.error(f"the answer's part {quoted(item)} has a faulty escape. Write the list as JSON.") from None
    return part
