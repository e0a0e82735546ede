"""LoCoMo: each conversation is a history, and each turn an event."""

import re
import string
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from decimal import Decimal
from functools import cache
from statistics import fmean
from typing import Literal

from pydantic import BaseModel, Field, RootModel

from memcurve_analysis.authors import AnswerScore, AuthorsScoring, GivenAnswer
from memcurve_analysis.metric import Metric
from memcurve_workloads.datasets import DataSet, PublishedFile
from memcurve_workloads.files.records import RESTORE, InputFile, Record, Text, quoted
from memcurve_workloads.files.store import RepeatedIdError, Store, StoredQuestion
from memcurve_workloads.files.times import rfc3339
from memcurve_workloads.model import Event

_SHA256 = "79fa87e90f04081343b8c8debecb80a9a6842b76a7aa537dc9fdf651ea698ff4"
_CLASSES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop", 5: "adversarial"}
_SESSION = re.compile(r"session_(\d{1,9})")
_TURN_ID = re.compile(r"D:?(\d{1,9}):(\d{1,9})")
_ABSTENTIONS = ("not mentioned", "no information available")
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_FILLERS = re.compile(r"\b(a|an|the|and)\b")


class Options(BaseModel):
    captions: bool = Field(default=False, exclude_if=lambda included: not included)
    """Adds the caption of a shared image to its turn of LoCoMo, as its authors' code does."""


class _Turn(BaseModel):
    speaker: str
    dia_id: str
    text: Text
    blip_caption: Text | None = None


class _Question(BaseModel):
    question: Text
    category: Literal[1, 2, 3, 4, 5]
    evidence: list[str]
    answer: str | int | Decimal | None = None


class _Sample(BaseModel):
    sample_id: str | int | None = None
    conversation: dict[str, object] | None = None
    """Absent from a flat file, whose sessions stand beside its questions."""
    qa: list[_Question]


def read(file: InputFile, records: Iterable[Record], store: Store, options: Options) -> dict[str, str]:
    names: set[str] = set()
    for record in records:
        sample = record.validate(_Sample)
        history = store.add_history()
        name = f"conversation-{history + 1}" if sample.sample_id is None else str(sample.sample_id)
        if name in names:
            raise record.error(f"sample_id {quoted(name)} is repeated. {RESTORE}")
        names.add(name)
        _add_turns(replace(record, fields=sample.conversation or record.fields), history, store, options)
        for index, question in enumerate(sample.qa):
            kind = _CLASSES[question.category]
            ordinary = kind != "adversarial"
            store.add_question(
                StoredQuestion(
                    id=f"{name}#{index}",
                    history=history,
                    text=question.question,
                    time=None,
                    evidence=_evidence(question.evidence, history, store, file.repairs),
                    question_class=kind,
                    answer_parts=_answer_parts(question.answer, kind) if ordinary else [],
                    answerable=ordinary,
                    headline=ordinary,
                )
            )
    captions = {"captions": "included"} if options.captions else {}
    return captions | {"official_file": "yes" if file.sha256 == _SHA256 else "no"}


def _add_turns(conversation: Record, history: int, store: Store, options: Options) -> None:
    fields = conversation.fields
    numbered = sorted((int(match[1]), key) for key in fields if (match := _SESSION.fullmatch(key)))
    sessions = replace(conversation, fields={key: fields[key] for _, key in numbered})
    for occurrence, (key, turns) in enumerate(sessions.validate(RootModel[dict[str, list[_Turn]]]).root.items()):
        date = fields.get(f"{key}_date_time")
        if not isinstance(date, str):
            raise conversation.error(f"{key} has no {key}_date_time. {RESTORE}")
        time = rfc3339(conversation.time(date))
        for turn in turns:
            shared = f" and shared {turn.blip_caption}" if options.captions and turn.blip_caption else ""
            event = Event(f"{turn.speaker}: {turn.text}{shared}", time, str(occurrence), "user")
            try:
                store.add_event(history, event, _plain_id(turn.dia_id, conversation))
            except RepeatedIdError:
                raise conversation.error(f"dia_id {quoted(turn.dia_id)} is repeated. {RESTORE}") from None
    if not store.lengths[history]:
        raise conversation.error(f"the conversation has no turns. {RESTORE}")
    conversation.file.repairs["session dates with no turns, ignored"] += sum(
        key.endswith("_date_time") and key.removesuffix("_date_time") not in fields for key in fields
    )


def _plain_ids(text: str) -> list[str]:
    return [f"D{int(session)}:{int(turn)}" for session, turn in _TURN_ID.findall(text)]


def _plain_id(dia_id: str, conversation: Record) -> str:
    if not _TURN_ID.fullmatch(dia_id):
        raise conversation.error(f"dia_id {quoted(dia_id)} is not of the form D3:12. {RESTORE}")
    return _plain_ids(dia_id)[0]


def _evidence(entries: list[str], history: int, store: Store, repairs: Counter[str]) -> list[int]:
    positions: list[int] = []
    for entry in entries:
        ids = _plain_ids(entry)
        if not ids:
            repairs["evidence entries with no id, dropped"] += 1
        elif len(ids) > 1:
            repairs["evidence entries with several ids, split"] += 1
        elif ids != [entry]:
            repairs["misspelt evidence ids, mended"] += 1
        for turn_id in ids:
            position = store.position(history, turn_id)
            if position is None:
                repairs["evidence ids that name no turn, dropped"] += 1
            elif position in positions:
                repairs["repeated evidence ids, dropped"] += 1
            else:
                positions.append(position)
    if not positions:
        repairs["questions with no evidence, left out of ranking"] += 1
    return positions


def _answer_parts(answer: str | int | Decimal | None, kind: str) -> list[str]:
    """As the authors' scorer reads them: a multi-hop answer is a list, and an open-domain one gives reasons after ;."""
    text = "" if answer is None else str(answer)
    if kind == "open-domain":
        text = text.partition(";")[0]
    parts = re.split(r",(?!\d{3})", text) if kind == "multi-hop" else [text]
    return [part.strip() for part in parts if part.strip()]


def official_score(answer: GivenAnswer) -> float:
    if not answer.gold:
        return float(any(phrase in answer.text.lower() for phrase in _ABSTENTIONS))
    gold = ", ".join(answer.gold)
    if answer.question_class != "multi-hop":
        return _stemmed_f1(answer.text, gold)
    return fmean(max(_stemmed_f1(piece, part) for piece in answer.text.split(",")) for part in gold.split(","))


def _stemmed_f1(*texts: str) -> float:
    words = (_FILLERS.sub(" ", text.lower().translate(_NO_PUNCTUATION)).split() for text in texts)
    given, gold = (Counter(map(_stemmer(), one)) for one in words)
    shared = (given & gold).total()
    return 2 * shared / (given.total() + gold.total()) if shared else 0.0


@cache
def _stemmer() -> Callable[[str], str]:
    from nltk.stem.porter import PorterStemmer  # Slow to import. The authors' scorer uses this one.

    stem: Callable[[str], str] = PorterStemmer().stem
    return stem


_SCORE = Metric(
    "locomo_score", "answers", "share", "LoCoMo's official score, on that data set alone.", higher_is_better=True
)
DATA_SET = DataSet(
    credit="LoCoMo, by Maharana et al. (ACL 2024)",
    licence="CC BY-NC 4.0",
    commercial_use=False,
    files=[
        PublishedFile(
            name="locomo",
            summary="10 long conversations, with 1,986 questions.",
            file="locomo10.json",
            size=2_805_274,
            sha256=_SHA256,
            folder="https://raw.githubusercontent.com/snap-research/locomo/3eb6f2c585f5e1699204e3c3bdf7adc5c28cb376/data",
        )
    ],
    recognises=lambda keys: bool(keys & {"qa", "speaker_a"}) or {"sample_id", "conversation"} <= keys,
    options=Options,
    read=read,
    authors=AuthorsScoring(
        title="LoCoMo",
        classes=list(_CLASSES.values()),
        fixed_words=("captions", "official_file"),
        answer_score=AnswerScore(_SCORE, official_score),
    ),
)
