"""One pass of the reader or the judge over a stage's questions. What an earlier try left is not done again."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from memcurve_analysis.measurements import BUDGET_PARAM
from memcurve_analysis.reading.samples import AnswerSample, VerdictSample
from memcurve_analysis.reading.tasks import ReadingTask
from memcurve_suites.common.chat import PromptTooLongError
from memcurve_suites.common.reading.judge import Judge, decoys, has_gold
from memcurve_suites.common.reading.reader import Reader

_MOST_UNREAD = 0.1


def answering(
    reader: Reader, tasks: Sequence[ReadingTask], done: Iterable[AnswerSample]
) -> list[Callable[[], AnswerSample]]:
    """The longest prompt comes first, so that a pass that does not fit the window costs nothing."""
    if (budget := tasks[0].params.get(BUDGET_PARAM)) and reader.chat.window and budget > reader.chat.window:
        raise PromptTooLongError
    places = set(range(len(tasks))) - {answer.place for answer in done}
    order = sorted(places, key=lambda place: (-sum(len(passage.text) for passage in tasks[place].passages), place))
    return [partial(reader.answer, tasks[place], place) for place in order]


def judging(
    judge: Judge, answers: Sequence[AnswerSample], done: Iterable[VerdictSample]
) -> list[Callable[[], VerdictSample]]:
    given = {(verdict.place, verdict.decoy) for verdict in done}
    answers = [answer for answer in answers if not answer.unread]
    cases = [*((answer, None, "") for answer in answers if has_gold(answer)), *decoys(answers)]
    return [partial(judge.verdict, *case) for case in cases if (case[0].place, case[1]) not in given]


def too_many_unread(unread: int, of: int) -> bool:
    """A few questions that the model left unread are left out. More would make it another question set."""
    return unread > max(1, of * _MOST_UNREAD) or unread == of > 0
