"""What an event is to a question that it does not answer, by the roles from which both were written."""

import re

from memcurve_workloads.model import Question, Relation
from memcurve_workloads.synthetic.history import History

_SAME_TOPIC = {
    "correction": "setting",
    "handover": "on_call",
    "counterclaim": "claim",
    "rejected": "adopted",
    "barred": "allowed",
}
_CHANGING = ("setting", "on_call")


def relation(history: History, question: Question, position: int) -> Relation:
    if (note := history.note_at(position)) is None:
        return "routine"
    episode, role = note
    gold = [found for fact in question.gold if (found := history.note_at(fact.positions[0]))]
    topic = _topic(role)
    own_topics = {_topic(gold_role) for gold_episode, gold_role in gold if gold_episode == episode}
    if not own_topics:
        return "look-alike" if any(_topic(gold_role) == topic for _, gold_role in gold) else "unrelated"
    if role.endswith("_distractor"):
        return "distractor"
    if role.endswith("_again"):
        return "restatement"
    if topic in own_topics:
        # Only the latest value of these is ever asked for, so any other is an earlier one.
        return "superseded" if topic in _CHANGING else "rival"
    return "same-entity"


def _topic(role: str) -> str:
    stem = re.sub(r"\d|_again$", "", role)
    return _SAME_TOPIC.get(stem, stem)
