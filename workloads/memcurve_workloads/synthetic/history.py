"""One history: writes the events of any round, and finds where any note of an episode stands."""

import re
from functools import lru_cache, partial
from operator import itemgetter
from typing import NamedTuple

from memcurve_workloads.model import Event, Question, Relation
from memcurve_workloads.synthetic.chance import DRAW_RANGE, draws
from memcurve_workloads.synthetic.episode import build_episode, chore
from memcurve_workloads.synthetic.forms import NOTE_FORMS, form_of
from memcurve_workloads.synthetic.names import Names
from memcurve_workloads.synthetic.timeline import ROUND, WAVE_OF, Layout, episodes_in, layout, round_of, times

_ROLES = {role: (role, wave, form_of(role).source, *form_of(role).templates) for role, wave in WAVE_OF.items()}
# Enough for most later waves to find their episode still built.
_CACHED = 768
_SAME_TOPIC = {
    "correction": "setting",
    "handover": "on_call",
    "counterclaim": "claim",
    "rejected": "adopted",
    "barred": "allowed",
}
_CHANGING = ("setting", "on_call")


class _Draws(NamedTuple):
    layout: Layout
    wordings: tuple[int, ...]
    """For each slot, a draw whose size picks the language and whose remainder picks the template."""


class History:
    def __init__(self, seed: int, number: int, portuguese_share: float) -> None:
        self.key = f"{seed}/{number}"
        self._portuguese_below = round(portuguese_share * DRAW_RANGE)
        self.names = Names(seed)
        self.episode = lru_cache(_CACHED)(partial(build_episode, self.key, draws(self.key, 1)[0], names=self.names))
        self._dice = lru_cache(_CACHED)(partial(_roll, self.key))

    def round(self, number: int) -> list[Event]:
        (roles, seconds, new_session), wordings = self._dice(number)
        waves = [self.episode(episode).facts if episode >= 0 else {} for episode in episodes_in(number)]
        sessions = [f"s{number}"] * new_session + [f"s{number + 1}"] * (ROUND - new_session)
        # Event() would add a call in Python to every event.
        portuguese_below, new = self._portuguese_below, tuple.__new__
        slots, events = itemgetter(*roles)(_ROLES), []
        for slot, draw, time, session in zip(slots, wordings, times(number, seconds), sessions, strict=True):
            role, wave, source, en, pt = slot
            fields = waves[wave].get(role)
            if fields is None:
                (source, (en, pt)), fields = NOTE_FORMS["chore"], chore(draw)
            templates = pt if draw < portuguese_below else en
            events.append(new(Event, (templates[draw % len(templates)].format_map(fields), time, session, source)))
        return events

    def event(self, position: int) -> Event:
        number, slot = divmod(position, ROUND)
        return self.round(number)[slot]

    def position(self, episode: int, role: str) -> int:
        number = round_of(episode, role)
        return number * ROUND + self._dice(number).layout.roles.index(role)

    def note_at(self, position: int) -> tuple[int, str] | None:
        """The episode and role of an event, or None for a routine job."""
        number, slot = divmod(position, ROUND)
        role = self._dice(number).layout.roles[slot]
        episode = episodes_in(number)[WAVE_OF[role]]
        return (episode, role) if episode >= 0 and role in self.episode(episode).facts else None

    def is_portuguese(self, position: int) -> bool:
        number, slot = divmod(position, ROUND)
        return self._dice(number).wordings[slot] < self._portuguese_below


def _roll(key: str, round_number: int) -> _Draws:
    chances = draws(f"round/{key}/{round_number}", 1 + ROUND)
    return _Draws(layout(chances[0]), chances[1:])


def relation(history: History, question: Question, position: int) -> Relation:
    if (note := history.note_at(position)) is None:
        return "routine"
    episode, role = note
    gold = [found for fact in question.gold if (found := history.note_at(fact.positions[0]))]
    topic = _topic(role)
    own_topics = {_topic(gold_role) for gold_episode, gold_role in gold if gold_episode == episode}
    if not own_topics:
        name = history.episode(episode).service.name
        alike = (_topic(own) == topic or history.episode(number).service.name == name for number, own in gold)
        return "look-alike" if any(alike) else "unrelated"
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
