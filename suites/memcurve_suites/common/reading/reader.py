"""Answering a question from passages."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

from memcurve_analysis.matching.phrases import exact_match, holds_all
from memcurve_analysis.matching.refusals import asides, is_refusal
from memcurve_analysis.ranking import is_untraced
from memcurve_analysis.reading.samples import AnswerSample, Mode
from memcurve_analysis.reading.tasks import Passage, ReadingTask
from memcurve_suites.common.chat import Attempts, Chat, FormatError, NoReplyError, PromptTooLongError, attempt
from memcurve_suites.common.options import ReadingOptions
from memcurve_suites.common.reading import prompt

_LABELS = {"question_id", "question", "history", "entity", "question_class", "age", "headline", "answerable"}
_TAG = "(?:seed:)?(?:think(?:ing)?|thoughts?|reasoning)"
_OPENS = rf"(?:<{_TAG}>|\[THINK\]|◁think▷|<\|channel\|>analysis|\Aanalysis(?=.*assistantfinal))"
_CLOSES = rf"(?:</{_TAG}>|\[/THINK\]|◁/think▷|<\|channel\|>final<\|message\|>|assistantfinal)"
_THOUGHTS = re.compile(rf"{_OPENS}.*?(?:{_CLOSES}|\Z)", re.DOTALL | re.IGNORECASE)
_UNOPENED_THOUGHTS = re.compile(rf"\A.*{_CLOSES}|</?answer>|<\|return\|>", re.DOTALL | re.IGNORECASE)
_FENCE = re.compile(r"\A```(?:json)?|```\Z")


@dataclass(frozen=True, slots=True)
class Reply:
    """A reply that kept the format."""

    answer: str
    """Empty for an abstention."""
    cites: list[int] | None = None
    refusal: str = ""
    """The words of an abstention."""
    refusal_cites: list[int] | None = None
    """They count if those words turn out to give the answer."""


@dataclass(frozen=True, slots=True)
class Reading:
    """What the reader made of one question."""

    outcome: Literal["answered", "abstained", "malformed"]
    answer: str
    """Empty unless it answered."""
    cites: list[int] | None
    """The passages' numbers, from 1. None in plain mode."""
    spent: Attempts[Reply]


class Reader:
    """It sees a question, its time, and each passage's text and date. Raises PromptTooLongError, and never cuts."""

    def __init__(self, chat: Chat, options: ReadingOptions) -> None:
        self.chat, self._options = chat, options
        self.mode: Mode = options.mode or "cited"

    def read(
        self, question: str, asked_at: str | None, passages: Sequence[Passage], *, in_full: bool = False
    ) -> Reading:
        messages = prompt.messages(self.mode, question, asked_at, passages, in_full)
        if self.mode == "plain":
            spent = attempt(self.chat, messages, _parse_plain, self._options)
        else:
            spent = attempt(self.chat, messages, partial(_parse_cited, len(passages)), self._options, prompt.SCHEMA)
        if spent.parsed is None:
            return Reading("malformed", "", None, spent)
        return Reading(
            "answered" if spent.parsed.answer else "abstained", spent.parsed.answer, spent.parsed.cites, spent
        )

    def answer(self, task: ReadingTask, place: int) -> AnswerSample:
        """The labels and the gold go into the sample, and never into the prompt."""
        query = task.query
        if query.whole and not task.passages:
            raise PromptTooLongError
        named = [set(passage.event_ids) for passage in task.passages]
        gold, shown = [set(fact.event_ids) for fact in query.gold], set[str]().union(*named)
        sample = AnswerSample(
            stage=query.stage,
            group=dict(task.params),
            place=place,
            **query.model_dump(include=_LABELS),
            answer_parts=query.answer_parts,
            rubric=query.rubric,
            passages=len(named),
            gold_passages=[number for number, ids in enumerate(named, 1) if any(ids & fact for fact in gold)],
            facts=len(gold),
            facts_in_prompt=None if named and not shown else sum(bool(fact & shown) for fact in gold),
            untraced=bool(gold) and any(map(is_untraced, query.hits)),
            outcome="not_retrieved",
        )
        if query.outcome != "ok":
            return sample
        try:
            reading = self.read(query.question, query.time, task.passages, in_full=bool(query.rubric))
        except NoReplyError as error:
            sample.outcome = error.cause
            return sample
        sample.outcome, sample.answer, sample.cites = reading.outcome, reading.answer, reading.cites
        if (reply := reading.spent.parsed) and reply.refusal:
            if query.answerable and _gives_gold(reply.refusal, query.question, query.answer_parts):
                sample.outcome, sample.answer, sample.cites = "answered", reply.refusal, reply.refusal_cites
            else:
                sample.refusal = reply.refusal
        sample.replies, sample.seconds = reading.spent.replies, reading.spent.seconds
        sample.prompt_tokens, sample.completion_tokens = reading.spent.prompt_tokens, reading.spent.completion_tokens
        sample.concurrency, sample.vram_peak_bytes = reading.spent.concurrency, reading.spent.vram_peak_bytes
        return sample


def _gives_gold(refusal: str, question: str, parts: Sequence[str]) -> bool:
    """A bare "unknown" can be the very answer, and a remark can hold it. One that echoes the question gives nothing."""
    if exact_match(refusal, ", ".join(parts)):
        return True
    return bool(holds_all(asides(refusal), parts)) and not holds_all([question], parts)


def without_thoughts(text: str) -> str:
    """A server may leave a model's thinking in the reply, and a chat template may hold the tag that opens it."""
    return _UNOPENED_THOUGHTS.sub("", _THOUGHTS.sub("", text)).strip()


def _parse_plain(text: str) -> Reply:
    if not (answer := without_thoughts(text)):
        raise FormatError("it is empty")
    return Reply("", refusal=answer) if is_refusal(answer) else Reply(answer)


def _parse_cited(passages: int, text: str) -> Reply:
    try:
        fields = json.loads(_FENCE.sub("", without_thoughts(text)))
    except (ValueError, RecursionError):
        raise FormatError("it is not one JSON object") from None
    if not isinstance(fields, dict) or "answer" not in fields:
        raise FormatError('it has no "answer"')
    answer, cites = fields["answer"], fields.get("cites")
    if type(answer) not in (str, int, float, type(None)):
        raise FormatError('"answer" must be text or null')
    # Half of a surrogate pair is valid in JSON, and cannot be stored.
    answer = "" if answer is None else str(answer).encode(errors="replace").decode().strip()
    if not answer or is_refusal(answer):
        named = cites if isinstance(cites, list) else []
        return Reply("", [], answer, [number for number in range(1, passages + 1) if number in named])
    if not isinstance(cites, list) or any(type(cite) is not int for cite in cites):
        raise FormatError('"cites" must be a list of the notes\' numbers')
    if outside := [cite for cite in cites if not 1 <= cite <= passages]:
        raise FormatError(f"there is no note {outside[0]}")
    return Reply(answer, sorted(set(cites)))
