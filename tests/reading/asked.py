"""Questions, and a model that says what it is told to."""

from memcurve_analysis.figures import Subject
from memcurve_analysis.measuring import measure_stage
from memcurve_analysis.reading.samples import PassSample
from memcurve_analysis.reading.tasks import Passage, ReadingTask
from memcurve_analysis.samples import GoldFact, QuerySample, StageSample
from memcurve_suites.common.chat import Completion, PromptTooLongError
from memcurve_suites.common.options import ReadingOptions
from memcurve_suites.common.reading.reader import Reader

GOLD = Passage("The depot moved to Porto.", "2024-02-29T08:05:00Z", ["gold-id"])
OTHER = Passage("Lunch is at noon.", None, ["other-id"])


class Parrot:
    name = "parrot"

    def __init__(self, *replies, window=None):
        self.replies, self.window, self.prompts = list(replies), window, []

    def complete(self, messages, *, max_tokens, json_schema=None, tools=()):
        if self.window and sum(len(message["content"]) for message in messages) > self.window:
            raise PromptTooLongError
        self.prompts.append(list(messages))
        reply = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
        if isinstance(reply, Exception):
            raise reply
        return Completion(text=reply, prompt_tokens=100, completion_tokens=10, seconds=0.5)


def task(*passages, params=None, **changes):
    usual = {
        "stage": 10,
        "ms": 1,
        "purpose": "measured",
        "question_id": "secret-id",
        "question": "Where is the depot?",
        "time": "2024-03-01T00:00:00Z",
        "history": 0,
        "answer_parts": ["Porto"],
        "gold": [GoldFact(event_ids=["gold-id"], text="secret gold")],
        "k": 10,
    }
    return ReadingTask(QuerySample(**usual | changes), passages, params or {})


def answer(reply, asked, mode="plain", place=0):
    return Reader(Parrot(reply), ReadingOptions(mode=mode)).answer(asked, place)


def rows_of(samples, kind="user", role="reader"):
    subject = Subject(run="r", suite="scaling", workload="w", system="s", params="", repeat=1, k=10, workload_kind=kind)
    ends = [PassSample(stage=10, role=role, model="parrot", questions=0)] if role else []
    stage = StageSample(stage=10, agents=1, events=10, outcome="stopped", note="only its reading matters here")
    return {(row.slice, row.metric): row for row in measure_stage(subject, 10, [*samples, *ends, stage])}
