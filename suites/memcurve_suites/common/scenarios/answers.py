"""Checking a reader's answers to the probes, from the hits that were recorded."""

from collections.abc import Mapping

from memcurve_analysis.reading.samples import UNREAD_NOTES
from memcurve_analysis.reading.tasks import Passage
from memcurve_suites.common.chat import NoReplyError, PromptTooLongError
from memcurve_suites.common.reading.reader import Reader
from memcurve_suites.common.scenarios.judging import first_tokens_of, judge_reply
from memcurve_suites.common.scenarios.play import Play
from memcurve_suites.common.scenarios.samples import CheckSample, ReplySample, RetrievalSample
from memcurve_workloads.scenarios.steps import Ask

TOO_LONG = "the hits do not fit in the reader's window"
UNANSWERED: dict[str, str] = dict([("too_long", TOO_LONG), *UNREAD_NOTES.items()])
"""By a reply's outcome, why its checks could not be made."""


def check_answers(play: Play, every: Mapping[int, CheckSample], reader: Reader) -> None:
    """The checks of a probe that was never answered keep the verdict that the engine gave them."""
    retrievals = {retrieval.step: retrieval for retrieval in play.retrievals}
    for step in dict.fromkeys(check.step for check in every.values() if check.on == "answer"):
        checks = [check for check in every.values() if (check.step, check.on) == (step, "answer")]
        ask = play.scenario.cues[step - 1].step
        if step in retrievals and isinstance(ask, Ask) and ask.for_reader:
            reply = _read(play, retrievals[step], reader, ask.within)
            play.cell.record(reply)
            if reply.outcome in UNANSWERED:
                for check in checks:
                    check.verdict, check.note = "error", UNANSWERED[reply.outcome]
            else:
                judge_reply(checks, reply, every)
        for check in checks:
            play.cell.record(check)


def _read(play: Play, retrieval: RetrievalSample, reader: Reader, within: int | None) -> ReplySample:
    cue, labels = play.scenario.cues[retrieval.step - 1], play.labels_at(retrieval.step)
    dates = {play.event_id(said): said.time.isoformat() for said in play.said if said.agent == cue.agent}
    passages = [
        Passage(hit.text, next((dates[one] for one in hit.event_ids if one in dates), None))
        for hit in first_tokens_of(retrieval.hits, within)
        if hit.text.strip()
    ]
    try:
        reading = reader.read(retrieval.question, cue.time.isoformat(), passages)
    except PromptTooLongError:
        return ReplySample(**labels, outcome="too_long")
    except NoReplyError as error:
        return ReplySample(**labels, outcome=error.cause)
    return ReplySample(
        **labels,
        outcome=reading.outcome,
        answer=reading.answer,
        scripted=reader.chat.name == "scripted",
        prompt_tokens=reading.spent.prompt_tokens,
        completion_tokens=reading.spent.completion_tokens,
    )
