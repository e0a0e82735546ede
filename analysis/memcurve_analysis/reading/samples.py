"""The samples of reading and judging."""

# ruff: noqa: RUF012 - pydantic copies defaults, and ruff does not see a model in a class from another file

from typing import Literal

from pydantic import BaseModel, Field

from memcurve_analysis.samples import QuestionLabels, Sample, Sparse

Mode = Literal["cited", "plain"]
Decoy = Literal["vague", "wrong-date", "list-everything"]
Role = Literal["reader", "judge"]
Unread = Literal["cut_off", "refused"]
"""Why a model gave no reply to a prompt. Neither is the fault of the system under test."""

UNREAD_NOTES: dict[Unread, str] = {
    "cut_off": "the reply was cut off at its limit of tokens (set options.reading.max_tokens higher)",
    "refused": "the model's server refused the prompt",
}

UNREAD = "the model left some prompts unread"
"""Flags the figures of a reader's or a judge's pass that leave those questions out."""

UNDATED_NOTE = "This run kept no dates, so the reader saw its hits and questions without them."


class DatesSample(Sample):
    """When the events happened that a stage's hits name, so that a reader needs no workload."""

    kind: Literal["dates"] = "dates"
    events: dict[str, str] = {}
    """RFC 3339, by the id that the system was given."""


class AnswerScores(BaseModel, extra="allow"):
    """What scoring takes from an answer's text."""

    correct: bool
    exact_match: bool
    token_f1: float
    __pydantic_extra__: dict[str, float | None] = Field(init=False)
    """The score of a data set's authors, under its metric's name."""


class Grouped(Sample):
    """Of one pass over a stage's questions. The budget suite makes a pass for each budget."""

    group: dict[str, int] = {}
    """What its rows add to the cell's `params`."""


class AnswerSample(QuestionLabels, Grouped):
    """One question, read."""

    kind: Literal["answer"] = "answer"
    place: int
    """Among the pass's questions, from 0."""
    question_id: str
    question: str
    passages: int = 0
    gold_passages: list[int] = []
    """The numbers, from 1, of those that state a gold fact."""
    facts: int = 0
    facts_in_prompt: int | None = 0
    """None where the passages name no events."""
    untraced: bool = False
    """Whether a hit that could not be traced to an event might hold gold too."""
    outcome: Literal["answered", "abstained", "malformed", "not_retrieved", "cut_off", "refused"]
    """`not_retrieved`: the query failed, so nothing was read."""
    answer: str = ""
    refusal: str = ""
    """The words in which it abstained, which a data set's own scorer judges by its own rule."""
    cites: list[int] | None = None
    """None in plain mode."""
    replies: list[str] = []
    """The model's own text, for each attempt."""
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    seconds: float = 0
    """All three are summed over attempts, whether paid for now or when they entered the cache."""
    concurrency: Sparse[int | None] = None
    """The most calls that were at the model meanwhile."""
    vram_peak_bytes: int | None = None
    left_out: AnswerScores | None = None
    """Stands in for the answer and its gold under `no_text`."""

    @property
    def unread(self) -> Unread | None:
        return self.outcome if self.outcome in ("cut_off", "refused") else None


class VerdictSample(Grouped):
    """The judge's word on an answer, or on a wrong one that the lab made up to try it."""

    kind: Literal["verdict"] = "verdict"
    place: int
    decoy: Decoy | None = None
    decoy_text: str = ""
    accepted: bool | None
    """None if no attempt gave a yes or a no. By a rubric, an answer must meet all points, and a decoy any of one."""
    grades: Sparse[list[float]] = []
    """0, 0.5 or 1 for each point of the rubric."""
    order: Sparse[list[int]] = []
    """Where an order is asked for: for each thing that the answer lists, its point from 1, or 0 for none."""
    unread: Unread | None = None
    replies: list[str] = []


class PassSample(Grouped):
    """How a pass of the reader or the judge ended. Without it, that pass has no rows."""

    kind: Literal["pass"] = "pass"
    role: Role
    model: str
    scripted: bool = False
    questions: int
    outcome: Literal["ok", "unsupported", "stopped"] = "ok"
    note: str = ""


READING_SAMPLES = (DatesSample, AnswerSample, VerdictSample, PassSample)
