"""Agents that are all told of the same services, in the synthetic world's words, each with values of its own."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from memcurve_workloads.agents.population import MOST_AGENTS
from memcurve_workloads.model import Event, Fact, Provenance, Question
from memcurve_workloads.synthetic.chance import DRAW_RANGE, draws
from memcurve_workloads.synthetic.concepts import SYMPTOMS
from memcurve_workloads.synthetic.episode import ATTRIBUTES
from memcurve_workloads.synthetic.forms import NOTE_FORMS, QUESTION_FORMS
from memcurve_workloads.synthetic.names import Names
from memcurve_workloads.synthetic.timeline import times

GENERATOR_VERSION = 2
"""Raise it with any change to an event or a question: figures from two versions do not compare."""

_HALF_BITS = 20
_MODULUS = 1 << 2 * _HALF_BITS
_FACTOR = 0x9E3779B97F
_INVERSE: int = pow(_FACTOR, -1, _MODULUS)
_CODE = re.compile(r"(?<![0-9a-z])[0-9a-f]{10}(?![0-9a-z])")
_NAMED_ATTRIBUTES = [attribute for attribute in ATTRIBUTES if attribute.prefix]


class _Role(NamedTuple):
    form: str
    """Of the note, and of the question on it."""
    field: str
    """The one that takes the agent's own value."""
    prefix: str
    question_class: str | None
    """None for a near miss, which is never asked about."""


# In this order, so that even the shortest history can be asked about, and five events have a question of each class.
_ROLES = (
    _Role("attribute", "value", "", "lexical"),
    _Role("incident", "incident", "INC-", "hybrid"),
    _Role("case", "person", "Operator op-", "semantic"),
    _Role("barred", "cluster", "cl-", "negation"),
    _Role("allowed", "cluster", "cl-", None),
    _Role("cause", "commit", "", "lexical"),
    _Role("incident", "incident", "INC-", "hybrid"),
    _Role("adopted", "library", "lib-", None),
    _Role("rejected", "library", "lib-", "negation"),
    _Role("attribute", "value", "", "lexical"),
)
_ASKED = [slot for slot, role in enumerate(_ROLES) if role.question_class]
_SECONDS = tuple(170 * slot for slot in range(len(_ROLES)))


class _Subject(NamedTuple):
    """What the event at one position has in common over all agents."""

    role: _Role
    fields: dict[str, Any]
    prefix: str
    time: str
    session: str


class Namesakes:
    """Implements `Population`. Each value is a code from which its agent can be read, however a system rewords it."""

    distinct = MOST_AGENTS

    def __init__(self, seed: int, length: int, portuguese_share: float = 0) -> None:
        self._seed, self._length, self._portuguese_share = seed, length, portuguese_share
        self._names, self._keys = Names(seed), draws(f"codes/{seed}", 3)
        self._episode = lru_cache(maxsize=1024)(self._build_episode)

    @property
    def provenance(self) -> Provenance:
        details = {
            "seed": self._seed,
            "portuguese_share": self._portuguese_share,
            "namesakes_version": GENERATOR_VERSION,
        }
        return Provenance(name="synthetic", kind="synthetic", details=details)

    def events(self, history: int, start: int, stop: int) -> Iterator[Event]:
        return (self._event(history, position) for position in range(start, stop))

    def question_count(self, history: int) -> int:
        episodes, rest = divmod(self._length, len(_ROLES))
        return episodes * len(_ASKED) + sum(slot < rest for slot in _ASKED)

    def question(self, history: int, number: int) -> Question:
        episode, place = divmod(number, len(_ASKED))
        position = episode * len(_ROLES) + _ASKED[place]
        subject, code = self._subject(position), self._code(history, position)
        templates = QUESTION_FORMS[subject.role.form][self._is_portuguese(code)]
        return Question(
            id=f"agent-{history}-{position}",
            history=history,
            text=templates[code % len(templates)].format_map(subject.fields),
            time=self._subject(self._length - 1).time,
            gold=(Fact((position,), self._event(history, position).text),),
            question_class=subject.role.question_class,
            answer_parts=(f"{code:010x}",),
        )

    def stated_in(self, text: str) -> Iterator[tuple[int, int]]:
        for match in _CODE.finditer(text.lower()):
            block = int(match[0], 16)
            for key in reversed(self._keys):
                block = (block ^ block >> _HALF_BITS) * _INVERSE % _MODULUS ^ key
            yield divmod(block, 1 << _HALF_BITS)

    def _code(self, history: int, position: int) -> int:
        """A keyed permutation, so that no two facts share a code and no table of them is kept."""
        block = history << _HALF_BITS | position
        for key in self._keys:
            block = (block ^ key) * _FACTOR % _MODULUS
            block ^= block >> _HALF_BITS
        return block

    def _is_portuguese(self, code: int) -> bool:
        return code >> 8 < self._portuguese_share * DRAW_RANGE

    def _event(self, history: int, position: int) -> Event:
        subject, code = self._subject(position), self._code(history, position)
        source, languages = NOTE_FORMS[subject.role.form]
        templates = languages[self._is_portuguese(code)]
        fields = subject.fields | {subject.role.field: f"{subject.prefix}{code:010x}"}
        return Event(templates[code % len(templates)].format_map(fields), subject.time, subject.session, source)

    def _subject(self, position: int) -> _Subject:
        episode, slot = divmod(position, len(_ROLES))
        return self._episode(episode)[slot]

    def _build_episode(self, number: int) -> list[_Subject]:
        names, (draw,) = self._names, draws(f"subjects/{self._seed}/{number}", 1)
        common = {"service": names.service(number), "incident": names.incidents(number)[0]}
        subjects = []
        for slot, (role, time) in enumerate(zip(_ROLES, times(number, _SECONDS), strict=True)):
            # The second note of a form is about another attribute or symptom than the first.
            choice = draw + sum(earlier.form == role.form for earlier in _ROLES[:slot])
            attribute = _NAMED_ATTRIBUTES[choice % len(_NAMED_ATTRIBUTES)]
            fields = {**common, "attribute": attribute}
            about = names.case(number) if role.form == "case" else {"symptom": SYMPTOMS[choice % len(SYMPTOMS)]}
            prefix = attribute.prefix if role.form == "attribute" else role.prefix
            subjects.append(_Subject(role, {**fields, **about}, prefix, time, f"s{number}"))
        return subjects
