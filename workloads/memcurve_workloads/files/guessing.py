"""The mapping that a file most likely needs, judged by the names and the values of its first records."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import islice
from typing import Any

from memcurve_workloads.files import paths
from memcurve_workloads.files.chats import SPEAKERS
from memcurve_workloads.files.columns import ID_LIKE, Columns
from memcurve_workloads.files.formats import read_records
from memcurve_workloads.files.own_data import is_time
from memcurve_workloads.files.records import InputFile, Record

_RECORDS = 200
_DEPTH = 6
_KEYS = 100
_FEW_SPEAKERS = 6
_LONGEST_NAME = 80
# Each column's usual names, the likeliest first.
_NAMES = {
    "text": "text content message body memory utterance comment note msg value description summary transcript",
    "input": "input inputs prompt question query request instruction user human customer",
    "reply": "output outputs response reply completion answer assistant bot agent ai",
    "time": "time timestamp created_at created create_time sent_at sent datetime date "
    "ts at start_time timestamp_ms ts_ms created_utc when",
    "source": "source role speaker sender_type author_type author_role sender author from who by direction party",
    "agent": "agent user_id customer_id account_id client_id user customer account client username uid owner email",
    "session": "session session_id conversation_id thread_id chat_id ticket_id conversation thread chat ticket channel",
    "question": "question query q prompt ask input text",
    "evidence": "evidence evidence_ids gold gold_ids relevant relevant_ids sources source_ids references ids rows",
    "answer": "answer expected_answer expected gold_answer ground_truth reference a output",
    "class": "class category type kind",
}
_RANKS = {column: names.split() for column, names in _NAMES.items()}
_OUTGOING = ("out", "outgoing", "outbound", "rep", "staff", "admin")
Table = dict[str, list[Any]]
"""The values that are there, by their path."""


class _AnyColumns(Columns):
    """Takes for the header the row that looks most like one."""

    is_mapped = True

    def in_header(self, cells: Iterable[str]) -> int:
        names = [cell for cell in cells if cell.strip()]
        if not all(len(name) <= _LONGEST_NAME and not is_time(name) for name in names):
            return 0
        return len(set(names)) + 10 * sum(any(_rank(name, column) for column in _RANKS) for name in names)


def guess_events(file: InputFile, sheet: str | None) -> dict[str, Any]:
    """As a plan's options. The columns come in the order of their worth."""
    items = _first_items(file, sheet)
    found = [(path, _table(items, path)) for path in dict.fromkeys(_lists([one.fields for one in items], "", _DEPTH))]
    scored = [(*_texts(table), path, table) for path, table in found]
    worth, columns, records, table = max(scored, key=lambda one: one[0])
    if not worth:
        return {}
    count = max(len(table[name]) for name in columns.values())

    def pick(column: str, fits: Callable[[list[str]], bool], *, needs_name: bool = True) -> None:
        common = (name for name, values in table.items() if 2 * len(values) >= count)
        free = (name for name in common if name not in columns.values() and (_rank(name, column) or not needs_name))
        ranked = sorted(free, key=lambda name: -_rank(name, column))
        if name := next((name for name in ranked if fits([str(one).strip() for one in table[name]])), None):
            columns[column] = name

    pick("time", lambda values: all(map(is_time, values)))
    if "time" not in columns:
        pick("time", lambda values: all(is_time(one) and not one.isdecimal() for one in values), needs_name=False)
    if "reply" not in columns:
        pick("source", lambda values: all(one.lower() in SPEAKERS for one in values), needs_name=False)
    if not columns.keys() & {"reply", "source"}:
        pick("source", lambda values: len(set(values)) <= _FEW_SPEAKERS)
    pick("agent", lambda values: len(values) >= count)
    pick("session", bool)
    beside_text = columns["text"].rpartition(".")[0] + "."
    for name, values in table.items():
        is_id = ID_LIKE.fullmatch(_plain(name.removeprefix(beside_text))) and not name.startswith(paths.OUTER)
        if is_id and name not in columns.values() and len(set(map(str, values))) >= count:
            columns.setdefault("id", name)
    # An id that is still free here is repeated, so it names a conversation.
    for column, name in ("session", f"{paths.OUTER}/id"), ("session", "id"), ("agent", paths.EACH):
        if name in table and name not in columns.values():
            columns.setdefault(column, name)
    unknown = _speakers(table[columns["source"]]) if "source" in columns else {}
    if "source" in table and "source" not in columns.values() and "source" not in columns:
        unknown = {"*": "user"}
    return {"records": records or None, "columns": columns, "values": {"source": unknown} if unknown else {}}


def guess_questions(file: InputFile, sheet: str | None) -> dict[str, Any]:
    items, best = _first_items(file, sheet), dict[str, Any]()
    for records in dict.fromkeys(_lists([one.fields for one in items], "", _DEPTH)):
        names = {name.removesuffix(".-1"): None for name in _table(items, records) if paths.OUTER not in name}
        columns: dict[str, str] = {}
        for column in "question", "evidence", "answer", "agent", "class":
            ranks = {name: _rank(name, column) for name in names if name not in columns.values()}
            if any(ranks.values()):
                columns[column] = max(ranks, key=ranks.__getitem__).replace(".-1.", ".")
        if (
            "question" in columns
            and columns["question"] in names
            and len(columns) > len(best.get("question_columns", ()))
        ):
            best = {"question_records": records or None, "question_columns": columns}
    return best


def _first_items(file: InputFile, sheet: str | None) -> list[Record]:
    return list(islice(read_records(file, _AnyColumns("events", ["text"], [], sheet, None, "")), _RECORDS))


def _lists(objects: Sequence[Mapping[str, object]], path: str, depth: int) -> Iterator[str]:
    """This path, and those of the lists of objects below it."""
    yield path
    below: dict[str, list[Mapping[str, object]]] = defaultdict(list)
    listed = set()
    for fields in objects if depth else ():
        # Names that all hold the same kind of thing are data, such as users.
        are_data = len(fields) > 1 and len(shapes := set(map(_shape, fields.values()))) == 1 and None not in shapes
        for key, written in islice(fields.items(), _KEYS):
            value, step = paths.unpacked(written), paths.EACH if are_data and len(objects) == 1 else key
            listed |= {step} if isinstance(value, list) or step == paths.EACH else set()
            below[step] += [one for one in (value if isinstance(value, list) else [value]) if isinstance(one, dict)]
    for step, inner in below.items():
        if inner:
            yield from islice(
                _lists(inner[:_RECORDS], f"{path}.{step}" if path else step, depth - 1), step not in listed, None
            )


def _shape(value: object) -> object:
    first = value[0] if isinstance(value, list) and value else value
    return (type(value), frozenset(first)) if isinstance(first, dict) and first else None


def _table(items: Sequence[Record], path: str) -> Table:
    table: Table = defaultdict(list)
    for record in islice((one for item in items for one in paths.records_at(item, path.lower())), _RECORDS):
        for name, value in _leaves(record.fields, "", _DEPTH):
            table[name].append(value)
    return table


def _leaves(value: object, path: str, depth: int) -> Iterator[tuple[str, object]]:
    """Of a list, its last item stands for all: in a request, that is the new message."""
    value = paths.unpacked(value)
    is_outer = path.endswith(paths.OUTER)
    if isinstance(value, Mapping) and depth:
        for key, inner in value.items():
            if key.strip() and (len(value) <= _KEYS or key in (paths.OUTER, paths.EACH)):
                yield from _leaves(inner, f"{path}{'/' if is_outer else '.'}{key}" if path else key, depth - 1)
    elif isinstance(value, list) and value and depth and paths.OUTER not in path:
        yield from _leaves(value[-1], f"{path}.-1", depth - 1)
    elif isinstance(value, str | int | float | Decimal) and str(value).strip():
        yield path, value


def _texts(table: Table) -> tuple[int, dict[str, str]]:
    """The column that holds the most words, or an input and a reply that do, and their worth."""
    words = {
        name: sum(len(one.split()) + len(one) // 20 for one in values if isinstance(one, str) and not is_time(one))
        for name, values in table.items()
        if not name.startswith((paths.OUTER, paths.EACH))
    }
    worth = {name: count * (4 if _rank(name, "text") else 1) for name, count in words.items()}
    best = [(worth[name], {"text": name}) for name in worth]
    # A name's first telling step decides, since a request's messages have "content" as a response's do.
    sides: dict[str, list[str]] = {"input": [], "reply": []}
    for name in (name for name in words if words[name] > len(table[name]) or _rank(name, "text")):
        steps = _plain(name).split("_")
        if side := next((side for step in steps for side in sides if step in _RANKS[side]), None):
            sides[side].append(name)
    if all(sides.values()):
        asked, reply = (max(names, key=worth.__getitem__) for names in sides.values())
        best.append((8 * (words[asked] + words[reply]), {"text": asked, "reply": reply}))
    return max(best, key=lambda one: one[0], default=(0, {}))


def _speakers(values: Iterable[object]) -> dict[str, str]:
    """What the unknown ones mean. Of two parties, the first to speak is the user."""
    names = list(dict.fromkeys(str(value).strip().lower() for value in values))
    known = {name: SPEAKERS.get(name) or ("assistant" if name in _OUTGOING else None) for name in names}
    meant: dict[str, str] = {}
    for name in (name for name in names if name not in SPEAKERS):
        taken = {*known.values(), *meant.values()}
        meant[name] = known[name] or ("assistant" if "user" in taken and len(names) == 2 else "user")
    return meant


def _plain(name: str) -> str:
    """sentAt, Sent at and sent.at are all sent_at."""
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name.replace(".-1", "")).lower()))


def _rank(name: str, column: str) -> float:
    """Above 0 where it is, or ends in, one of the column's usual names. A likelier one ranks higher."""
    plain = _plain(name)
    ranks = (
        (2 if plain == usual else 1) + 1 / place
        for place, usual in enumerate(_RANKS[column], 2)
        if f"_{plain}".endswith(f"_{usual}")
    )
    return max(ranks, default=0) / (1 + paths.levels_out(name))
