"""Answers questions from the text of events alone.

It knows how notes and questions are worded, and nothing of episodes, positions or the question builder.
"""

import re
from collections import defaultdict
from string import Formatter
from typing import NamedTuple

from memcurve_workloads.synthetic.concepts import CASE_PARTS, CITIES, CUSTOMERS
from memcurve_workloads.synthetic.episode import ATTRIBUTES
from memcurve_workloads.synthetic.forms import NOTE_FORMS, QUESTION_FORMS

WORDED = {**CASE_PARTS, "attribute": ATTRIBUTES}
SERVICES = ("service", "upstream")
CLIENTS = {
    f"{who} {where}": f"{customer.en} {city.en}"
    for customer in CUSTOMERS
    for city in CITIES
    for who, where in zip(customer, city, strict=True)
}
PATTERNS = {
    "person": r"[A-Z]\w+ [A-Z]\w+",
    "witness": r"[A-Z]\w+ [A-Z]\w+|[\w-]+\.example",
    "value": r"\d+ \w\w|[\w-]+",
    "load": r"\d+ req/s",
    "version": r"v[\d.]+\d",
    "moment": r"[\d-]{10} \d\d:\d\d",
}


class Reading(NamedTuple):
    form: str
    language: str
    fields: dict


class Reader:
    def __init__(self, forms):
        self._patterns = defaultdict(list)
        for form, templates in forms.items():
            for language, wordings in templates._asdict().items():
                # Asides are alternatives, and say nothing.
                by_statement = defaultdict(list)
                for template in wordings:
                    statement, _, aside = template.partition(". ")
                    by_statement[statement].append(aside and f". {aside}")
                for statement, asides in by_statement.items():
                    parts = list(Formatter().parse(statement))
                    pattern = "".join(re.escape(literal) + _place(field) for literal, field, _, _ in parts)
                    pattern += f"(?:{'|'.join(map(re.escape, asides))})"
                    clue = max((literal for literal, *_ in parts), key=len)
                    self._patterns[clue].append((form, language, re.compile(pattern)))

    def read(self, text):
        readings = [
            Reading(form, language, {name: _meaning(name, value) for name, value in match.groupdict().items()})
            for clue, patterns in self._patterns.items()
            if clue in text
            for form, language, pattern in patterns
            if (match := pattern.fullmatch(text))
        ]
        assert len(readings) == 1, f"{text!r} has {len(readings)} readings"
        return readings[0]


def _place(field):
    if field is None:
        return ""
    name, _, wording = field.partition(".")
    if name in SERVICES:
        customer, city = ("|".join(re.escape(getattr(one, wording)) for one in part) for part in (CUSTOMERS, CITIES))
        return rf"(?P<{name}>[a-z-]+ \((?:for|para) (?:{customer}) (?:{city})\))"
    if wording:
        return f"(?P<{name}>{'|'.join(re.escape(getattr(entry, wording)) for entry in WORDED[name])})"
    pattern = PATTERNS.get(name, r"[\w-]+")
    return f"(?P<{name}>{pattern})"


def _meaning(name, value):
    if name in SERVICES:
        service, client = re.fullmatch(r"(\S+) \(\w+ (.+)\)", value).groups()
        return f"{service} (for {CLIENTS[client]})"
    if name not in WORDED:
        return value
    [meaning] = [entry.en for entry in WORDED[name] if value in entry]
    return meaning


read_note = Reader({name: form.templates for name, form in NOTE_FORMS.items()}).read
read_question = Reader(QUESTION_FORMS).read


class Note(NamedTuple):
    position: int
    form: str
    fields: dict


class Oracle:
    def __init__(self, texts):
        """`texts` maps positions to texts."""
        self._by_value = defaultdict(list)
        for position in sorted(texts):
            form, _, fields = read_note(texts[position])
            for value in set(fields.values()):
                self._by_value[value].append(Note(position, form.removesuffix("_again"), fields))

    def answer(self, text, stage):
        """Each fact that the answer needs, as the positions that state it, and the parts of the answer."""
        self._stage = stage
        form, _, asked = read_question(text)
        facts, parts = getattr(self, f"_{form}")(**asked)
        return {tuple(note.position for note in notes) for notes in facts if notes}, set(parts)

    def _find(self, forms, **fields):
        candidates = min((self._by_value[value] for value in fields.values()), key=len)
        return [
            note
            for note in candidates
            if note.position < self._stage and note.form in forms.split() and fields.items() <= note.fields.items()
        ]

    def _look_up(self, forms, answer, **fields):
        notes = self._find(forms, **fields)
        return [notes], [note.fields[answer] for note in notes]

    def _latest(self, forms, answer, **fields):
        notes = self._find(forms, **fields)
        return self._look_up(forms, answer, **notes[-1].fields) if notes else ([], [])

    def _hop(self, step, forms, by, answer):
        facts, [known] = step[0], set(step[1])
        more, parts = self._look_up(forms, answer, **{by: known})
        return facts + more, parts

    def _attribute(self, **asked):
        return self._look_up("attribute", "value", **asked)

    def _cause(self, **asked):
        return self._look_up("cause", "commit", **asked)

    def _owner(self, **asked):
        return self._look_up("owner", "person", **asked)

    def _case(self, **asked):
        return self._look_up("case", "person", **asked)

    def _incident(self, **asked):
        return self._look_up("incident", "incident", **asked)

    def _release_on(self, service, date):
        notes = [note for note in self._find("release", service=service) if note.fields["moment"].startswith(date)]
        return [notes], [note.fields["version"] for note in notes]

    def _release_date(self, **asked):
        return self._look_up("release", "moment", **asked)

    def _release_before(self, service, version):
        [named] = self._find("release", service=service, version=version)
        releases = sorted(self._find("release", service=service), key=lambda note: note.fields["moment"])
        before = releases[: releases.index(named)][-1]
        return [[named], [before]], [before.fields["version"]]

    def _load(self, **asked):
        return self._look_up("claim counterclaim", "load", **asked)

    def _witness(self, **asked):
        return self._look_up("claim counterclaim", "witness", **asked)

    def _setting(self, **asked):
        return self._latest("setting correction", "value", **asked)

    def _on_call(self, **asked):
        return self._latest("on_call handover", "person", **asked)

    def _rejected(self, **asked):
        return self._look_up("rejected", "library", **asked)

    def _barred(self, **asked):
        return self._look_up("barred", "cluster", **asked)

    def _incidents(self, **asked):
        _, incidents = self._look_up("incident", "incident", **asked)
        return [self._find("incident", incident=incident) for incident in set(incidents)], incidents

    def _upstream_owner(self, **asked):
        return self._hop(self._look_up("dependency", "upstream", **asked), "owner", "service", "person")

    def _owner_team(self, **asked):
        return self._hop(self._owner(**asked), "member", "person", "team")

    def _owner_pager(self, **asked):
        return self._hop(self._owner_team(**asked), "pager", "team", "pager")
