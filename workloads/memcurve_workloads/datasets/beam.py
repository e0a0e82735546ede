"""BEAM: each chat is a history, and each message an event. The authors' JSON is read as rows of the hub's Parquet."""

import ast
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from math import isnan
from pathlib import PurePosixPath
from statistics import fmean
from typing import Literal

from pydantic import BaseModel, Field, RootModel

from memcurve_analysis.authors import AuthorsScoring, GradedAnswer, JudgedScore
from memcurve_analysis.metric import Metric
from memcurve_workloads.datasets import DataSet, HubFolder, NoOptions, PublishedFile, PublishedFolder
from memcurve_workloads.files import archives, json_records
from memcurve_workloads.files.archives import Member
from memcurve_workloads.files.records import RESTORE, InputFile, Record, Text, TextFile, quoted
from memcurve_workloads.files.store import Store, StoredQuestion
from memcurve_workloads.files.times import parse_time, rfc3339
from memcurve_workloads.model import Event

_UNANSWERABLE, _ORDERED = "abstention", "event_ordering"
_CLASSES = (
    *(_UNANSWERABLE, "contradiction_resolution", _ORDERED, "information_extraction", "instruction_following"),
    *("knowledge_update", "multi_session_reasoning", "preference_following", "summarization", "temporal_reasoning"),
)
_CHAT, _QUESTIONS = "chat.json", PurePosixPath("probing_questions/probing_questions.json")
_OPENING = re.compile(rb'\W*\[\s*\{\s*"(batch_number|plan-\d+)"')
_PLAN = re.compile(r"plan-(\d{1,9})")
_SIZE = re.compile(r"(?:.*/)?(100K|500K|1M|10M)(?:-\d+-of-\d+\.parquet|/[^/]+/(?:plan-\d+/)?[^/]+\.json)")
_MARK = "->->"
_ECHOED_MARK = re.compile(rf"[ \t]*{_MARK}(?:[ \t]*\d+,[ ]?(?:\d+|N/A))?")
_FORMULA = re.compile(r"\ALLM response should (?:state|contain|mention): *(?=\S)")
_UNDATED = datetime(2000, 1, 1, tzinfo=UTC)


class _Message(BaseModel):
    role: Literal["user", "assistant"]
    id: int
    content: Text | None
    time_anchor: str | None = None


class _Question(BaseModel):
    question: Text = Field(pattern=r"\S")
    rubric: list[Text] = Field(min_length=1)
    source_chat_ids: object = None


class _Row(BaseModel):
    """Its other columns describe the chat, and would give answers away."""

    conversation_id: str | int
    chat: list[object]
    probing_questions: str | dict[str, object]


def gather(file: InputFile) -> Iterator[Record] | None:
    if file.members is None:
        return _lone_chat(file) if _OPENING.match(file.start(None)) else None
    chats = [member for member in file.members if member.path.name == _CHAT]
    asks = any(member.path.name == _QUESTIONS.name for member in file.members)
    return _chats(file, file.members) if asks or any(_OPENING.match(file.start(one)) for one in chats) else None


def _lone_chat(file: InputFile) -> Iterator[Record]:
    folder = file.path.absolute().parent
    beside = archives.in_folder(folder / _QUESTIONS.parent, Counter()) if (folder / _QUESTIONS).is_file() else []
    if not (questions := next((one for one in beside if one.path.name == _QUESTIONS.name), None)):
        raise file.error(f"this is a chat of BEAM, and {_QUESTIONS} is not beside it. Name a folder that holds both.")
    yield _row(file, folder.name, [None], questions)


def _chats(file: InputFile, members: Sequence[Member]) -> Iterator[Record]:
    questions = {one.path.parent.parent: one for one in members if one.path.parts[-2:] == _QUESTIONS.parts}
    parts: dict[PurePosixPath, dict[int, Member]] = defaultdict(dict)
    for member in members:
        file.repairs["truncated copies of a chat, ignored"] += member.path.name == "chat_trunecated.json"
        if member.path.name == _CHAT:
            plan = _PLAN.fullmatch(member.path.parent.name)
            parts[member.path.parents[bool(plan)]][int(plan[1]) if plan else -1] = member
    if not parts or not parts.keys() & questions.keys():
        raise file.error(f"it holds no {_CHAT} of BEAM with {_QUESTIONS} beside it. Name a folder that holds both.")
    file.repairs["files of questions with no chat, ignored"] += len(questions.keys() - parts.keys())
    file.repairs["chats with no file of questions, kept"] += len(parts.keys() - questions.keys())
    for folder in sorted(parts, key=lambda one: (len(one.name), one.name)):
        own = parts[folder]
        # The whole, where it is there: the plans' folders repeat it.
        numbers = [-1] if -1 in own else range(len(own))
        if missing := [number for number in numbers if number not in own]:
            problem = f"plan-{missing[0]} is missing, so the ids of the later plans' messages cannot be told."
            raise file.error(f"{problem} Add it, or remove those.", quoted(folder))
        name = folder.name or file.name
        yield _row(file, name, [own[number] for number in numbers], questions.get(folder))


def _row(file: InputFile, name: str, parts: Sequence[Member | None], questions: Member | None) -> Record:
    def items(member: Member | None) -> list[Mapping[str, object]]:
        return [record.fields for record in json_records.read(TextFile(file, member))]

    chat = items(parts[0]) if len(parts) == 1 else [{f"plan-{n}": items(one)} for n, one in enumerate(parts, 1)]
    asked = {kind: own for item in items(questions) for kind, own in item.items()} if questions else {}
    return Record(file, f"chat {quoted(name)}", {"conversation_id": name, "chat": chat, "probing_questions": asked})


def read(file: InputFile, records: Iterable[Record], store: Store, _: NoOptions) -> dict[str, str]:
    paths = [file.path.absolute() / member.path for member in file.members] if file.members else [file.path.absolute()]
    sizes = sorted({match[1] for path in paths if (match := _SIZE.fullmatch(path.as_posix()))})
    if len(sizes) > 1:
        raise file.error(
            f"it holds BEAM's sizes {' and '.join(sizes)}, which have other chats and questions. "
            "Name the folder or the file of one, unpacked."
        )
    names: set[str] = set()
    for record in records:
        row = record.validate(_Row)
        if (name := str(row.conversation_id)) in names:
            raise record.error(f"two chats are named {quoted(name)}. Keep one, or name the folder of one size.")
        names.add(name)
        history = store.add_history()
        positions, latest = _add_messages(record, row.chat, history, store)
        last = max(positions)
        # In 10M, dates go backwards, and a question must not be asked before a message was written.
        time = None if latest == store.event(history, store.lengths[history] - 1).time else latest
        for kind, questions in _questions(record, row.probing_questions).items():
            for index, question in enumerate(questions):
                answerable = kind != _UNANSWERABLE
                ids = list(_ids(question.source_chat_ids, file.repairs)) if answerable else []
                if max(ids, default=last) > last:
                    file.repairs["questions whose evidence lies past the end of their chat, left out"] += 1
                    continue
                stored = StoredQuestion(
                    id=f"{name}#{kind}#{index}",
                    history=history,
                    text=question.question,
                    time=time,
                    evidence=_evidence(ids, positions, file.repairs) if answerable else [],
                    question_class=kind,
                    # Its answers are sentences or descriptions, which no match of words can score.
                    answer_parts=[],
                    answerable=answerable,
                    headline=answerable,
                    rubric=[_FORMULA.sub("", point) for point in question.rubric],
                )
                store.add_question(stored)
    return {"size": sizes[0].lower()} if sizes else {}


def _add_messages(record: Record, chat: list[object], history: int, store: Store) -> tuple[dict[int, list[int]], str]:
    """Gives the positions of each id, and the latest date."""
    positions: dict[int, list[int]] = defaultdict(list)
    repairs, dates, count = record.file.repairs, list[datetime](), 0
    for plan in _plans(chat):
        offset = None
        for batch in plan:
            within = replace(record, place=f"{record.place}, batch {len(dates) + 1}")
            turns = batch.get("turns", batch) if isinstance(batch, dict) else batch
            messages = replace(within, fields={str(n): one for n, one in enumerate(_flat(turns), 1)})
            listed = list(messages.validate(RootModel[dict[str, _Message]]).root.values())
            dates.append(_date(listed, dates, repairs))
            for message in listed:
                # Gold ids run over the whole chat, though a plan's own may start again.
                offset = (0 if message.id else count) if offset is None else offset
                own, count = positions[offset + message.id], count + 1
                if (text := _unmarked(message, repairs)).strip():
                    own.append(store.add_event(history, Event(text, rfc3339(dates[-1]), str(len(dates)), message.role)))
                else:
                    repairs["blank messages dropped"] += 1
    if not store.lengths[history]:
        raise record.error(f"the chat has no messages. {RESTORE}")
    return positions, rfc3339(max(dates))


def _plans(chat: list[object]) -> Iterator[list[object]]:
    """Each one's batches. A chat under 10M is one plan."""
    items = [item for item in chat if isinstance(item, dict) and all(map(_PLAN.fullmatch, item))]
    if len(items) < len(chat):
        yield chat
        return
    for item in items:
        plans = (item[name] for name in sorted(item, key=lambda name: (len(name), name)))
        yield from (plan if isinstance(plan, list) else [plan] for plan in plans if plan is not None)


def _flat(value: object) -> Iterator[object]:
    if isinstance(value, list | tuple):
        for item in value:
            yield from _flat(item)
    else:
        yield value


def _date(messages: Sequence[_Message], before: Sequence[datetime], repairs: Counter[str]) -> datetime:
    for anchor in filter(None, (message.time_anchor for message in messages)):
        with suppress(ValueError):
            date = parse_time(anchor, None)
            repairs["batches dated before the one above, kept in file order"] += bool(before) and date < before[-1]
            return date
    repairs["batches with no readable date, given that of the one above"] += 1
    return before[-1] if before else _UNDATED


def _unmarked(message: _Message, repairs: Counter[str]) -> str:
    """The generator ends a user's message with its place in the plan, in many forms, and the assistant may echo it."""
    if _MARK not in (text := message.content or ""):
        return text
    repairs["marks of the generator, removed"] += 1
    return text.partition(_MARK)[0].rstrip() if message.role == "user" else _ECHOED_MARK.sub("", text)


def _questions(record: Record, given: str | dict[str, object]) -> dict[str, list[_Question]]:
    """The hub holds them as a Python literal."""
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            given = parse(given.strip()) if isinstance(given, str) else given
    if not isinstance(given, dict):
        raise record.error(f"probing_questions holds no object of classes, as a Python literal or JSON. {RESTORE}")
    asked = replace(record, place=f"{record.place}, its questions", fields=given)
    return asked.validate(RootModel[dict[str, list[_Question]]]).root


def _ids(value: object, repairs: Counter[str]) -> Iterator[int]:
    for entry in _flat(value):
        if isinstance(entry, dict):
            yield from _ids(list(entry.values()), repairs)
        elif type(entry) is int:
            yield entry
        elif entry is not None:
            repairs["evidence entries that are no id, dropped"] += 1


def _evidence(ids: Sequence[int], positions: Mapping[int, list[int]], repairs: Counter[str]) -> list[int]:
    found = [positions.get(one, []) for one in dict.fromkeys(ids)]
    repairs["repeated evidence ids, dropped"] += len(ids) - len(found)
    repairs["evidence ids that name no message, dropped"] += found.count([])
    if any(len(own) > 1 for own in found):
        repairs["questions with an evidence id that several messages have, left out of ranking"] += 1
        return []
    repairs["questions with no evidence, left out of ranking"] += not any(found)
    return [position for own in found for position in own]


def official_score(answer: GradedAnswer) -> float:
    """As the authors' code has it, and not their paper: it rounds half a point down."""
    if answer.question_class != _ORDERED:
        return fmean(grade == 1 for grade in answer.grades)
    if not answer.order:
        return 0
    from scipy.stats import kendalltau  # Slow to import.

    # Over the rubric's items and the answer's others. What one side lacks ties for its last place.
    points, order = len(answer.grades), answer.order
    others = [place for place, point in enumerate(order) if not point or point in order[:place]]
    wanted = [*range(points), *[points] * len(others)]
    given = [order.index(point) if point in order else len(order) for point in range(1, points + 1)]
    tau = float(kendalltau(wanted, given + others).statistic) if len(wanted) > 1 else 1.0
    return 0 if isnan(tau) else (tau + 1) / 2


def _file(size: str, part: str, length: int, sha256: str, summary: str = "") -> PublishedFile:
    name, in_parts = f"beam-{size.lower()}", size == "10M"
    repository = (
        ("Mohammadta/BEAM-10M", "9b2096193fe74e2837e4713e483351e19817773c")
        if in_parts
        else ("Mohammadta/BEAM", "3205395e897e7318c7b094ef4e6047b9b82dbb03")
    )
    file, folder = f"{size}-{part}.parquet", HubFolder(*repository, "data")
    return PublishedFile(
        name=name, summary=summary, file=file, size=length, sha256=sha256, folder=folder, is_part=in_parts
    )


_WHOLE = "00000-of-00001"
DATA_SET = DataSet(
    credit="BEAM, by Tavakoli et al. (ICLR 2026)",
    licence="CC BY-SA 4.0",
    files=[
        _file(
            "100K",
            _WHOLE,
            5_429_768,
            "c0519be25907005ba873c927c50877471d550873039d96c041554d0075a78ace",
            summary="20 chats of about 100,000 tokens, with 400 questions.",
        ),
        _file(
            "500K",
            _WHOLE,
            33_956_263,
            "af05921c979355038e1761b7cde3d2dd713200dd3071b278de0200f6c7f30122",
            summary="35 other chats of about 500,000 tokens, with 700 questions.",
        ),
        _file(
            "1M",
            _WHOLE,
            66_156_374,
            "41b5acbbb55a586b1305514ef9d9fb03365d9b3331b598a1c2dd7603d93ef533",
            summary="35 other chats of about a million tokens, with 700 questions.",
        ),
        PublishedFolder(
            summary="10 other chats of about ten million tokens, with 200 questions.",
            parts=[
                _file(
                    "10M",
                    "00000-of-00002",
                    153_844_664,
                    "31d96fd47ec56221d202e68792f26c00e49467dd4b36ee105c36ebd19ef78ad5",
                ),
                _file(
                    "10M",
                    "00001-of-00002",
                    189_980_875,
                    "a4f13fe25af51d57405ae41008689c31d1421377f3efde56a024b441deb2ee65",
                ),
            ],
        ),
    ],
    gather=gather,
    recognises=lambda keys: {"chat", "probing_questions"} <= keys,
    read=read,
    sliced=True,
    authors=AuthorsScoring(
        title="BEAM",
        classes=_CLASSES,
        fixed_words=("size",),
        ordered_classes=(_ORDERED,),
        judged_score=JudgedScore(
            Metric(
                "beam_score",
                "answers",
                "share",
                "By the rule of BEAM's code, on that data set alone: half a point is none, and order is by tau-b.",
                higher_is_better=True,
            ),
            official_score,
            rule="by the rule of BEAM's code, with the lab's prompts: half a point is none, and order is by tau-b",
        ),
    ),
)
