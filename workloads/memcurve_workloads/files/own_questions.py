"""A user's questions, with their evidence traced to events."""

import ast
import json
import re
from collections.abc import Mapping, Sequence

from memcurve_workloads.files.columns import Columns
from memcurve_workloads.files.dates import Dates
from memcurve_workloads.files.formats import read_records
from memcurve_workloads.files.input_file import InputFile
from memcurve_workloads.files.options import FileOptions
from memcurve_workloads.files.own_rows import as_label, as_text, label, rows, text
from memcurve_workloads.files.records import Record, quoted
from memcurve_workloads.files.store import Store, StoredQuestion
from memcurve_workloads.files.times import rfc3339

# pandas writes 7 as 7.0 in a column with gaps.
_FLOAT = re.compile(r"^(-?\d+)\.0$")
_ITEM = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|-?\d++(?:\.\d++)?+"""
# numpy puts no commas between the items.
_LIST = re.compile(rf"\[\s*+(?:(?:{_ITEM})(?:[,\s]++|(?=])))*+]")


def read(file: InputFile, agents: Mapping[str, int], store: Store, options: FileOptions) -> None:
    columns = Columns.of_questions(options)
    dates = Dates(options.day_first, lambda: rows(read_records(file.uncounted(), columns), columns))
    number = 0
    for number, row in enumerate(rows(read_records(file, columns), columns), 1):
        ids = _evidence_ids(row, store)
        history = _history(row, ids, agents, store)
        evidence = [_position(row, event_id, history, store) for event_id in ids]
        answer_parts = _answer_parts(
            row, [event.text for at in evidence for event in store.events(history, at, at + 1)]
        )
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
            )
        )
    if not number:
        raise file.error("it holds no questions. Add some, or leave out --questions.")


def _evidence_ids(row: Record, store: Store) -> list[str]:
    if "evidence" not in row.fields:
        raise row.error(
            'there is no "evidence". Add it, with the ids of the events that answer the question; '
            "leave its value empty where there are none. If it has another name, say so in the plan: "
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
        "Use the events' ids, or their row numbers from 1 if they have none."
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
