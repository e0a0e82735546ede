"""What can be asked about one episode at one stage, and which notes answer it."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from memcurve_workloads.synthetic.episode import Fields
from memcurve_workloads.synthetic.history import History
from memcurve_workloads.synthetic.names import Service
from memcurve_workloads.synthetic.timeline import WAVE_OF

_INCIDENTS = ("incident1", "incident2", "incident3", "incident4")


class Told(NamedTuple):
    """A fact, and every position so far that states it, in order."""

    fields: Fields
    positions: tuple[int, ...]


class Probe(NamedTuple):
    """A question before it is worded."""

    form: str
    fields: Fields
    gold: tuple[Told, ...]
    answer_parts: tuple[str, ...]
    entity: str
    anchor: int
    """A note of the episode, the same at every stage. It names the question, which is asked in its language."""


class EpisodeSoFar:
    """The part of an episode that the first `stage` events tell."""

    def __init__(self, history: History, number: int, stage: int) -> None:
        self._history, self._number, self._stage = history, number, stage
        self.episode = history.episode(number)

    def told(self, role: str) -> Told | None:
        """The fact of this role, unless the episode lacks it or it is yet to be written."""
        fields = self.episode.facts.get(role)
        if fields is None:
            return None
        # A restatement shares its fields with the note that it repeats.
        roles = (other for other in WAVE_OF if self.episode.facts.get(other) is fields)
        positions = sorted(self._history.position(self._number, other) for other in roles)
        written = tuple(position for position in positions if position < self._stage)
        return Told(fields, written) if written else None

    def all_told(self, *roles: str) -> list[Told]:
        return [told for role in roles if (told := self.told(role))]

    def upstream_told(self, role: str) -> Told | None:
        upstream = self.episode.upstream
        return None if upstream is None else EpisodeSoFar(self._history, upstream, self._stage).told(role)

    def near_miss(self) -> Service:
        return self._history.names.service(self._number, near_miss=True)

    def ask(self, form: str, answer: str, *chain: Told | None) -> Iterator[Probe]:
        """Asks about the chain's first fact for the `answer` field of its last, once all of the chain is told."""
        gold = tuple(told for told in chain if told)
        if len(gold) == len(chain):
            first = gold[0]
            parts = (gold[-1].fields[answer],)
            yield Probe(form, first.fields, gold, parts, self.episode.service.en, first.positions[0])


def _lexical(story: EpisodeSoFar) -> Iterator[Probe]:
    yield from story.ask("attribute", "value", story.told("attribute1"))
    yield from story.ask("attribute", "value", story.told("attribute2"))
    yield from story.ask("owner", "person", story.told("owner"))
    yield from story.ask("cause", "commit", story.told("cause"))


def _semantic(story: EpisodeSoFar) -> Iterator[Probe]:
    for probe in story.ask("case", "person", story.told("case")):
        yield probe._replace(entity=f"case {probe.anchor}")


def _hybrid(story: EpisodeSoFar) -> Iterator[Probe]:
    for incident in story.all_told(*_INCIDENTS):
        yield from story.ask("incident", "incident", incident)


def _temporal(story: EpisodeSoFar) -> Iterator[Probe]:
    yield from story.ask("release_date", "moment", story.told("release1"))
    yield from story.ask("release_on", "version", story.told("release2"))
    yield from story.ask("release_before", "version", story.told("release3"), story.told("release2"))


def _provenance(story: EpisodeSoFar) -> Iterator[Probe]:
    for claim in story.all_told("claim", "counterclaim"):
        yield from story.ask("load", "load", claim)
        yield from story.ask("witness", "witness", claim)


def _currency(story: EpisodeSoFar) -> Iterator[Probe]:
    # A value that has never changed would not test currency.
    if corrections := story.all_told("correction1", "correction2"):
        for probe in story.ask("setting", "value", corrections[-1]):
            yield probe._replace(anchor=corrections[0].positions[0])
    yield from story.ask("on_call", "person", story.told("handover"))


def _negation(story: EpisodeSoFar) -> Iterator[Probe]:
    yield from story.ask("rejected", "library", story.told("rejected"))
    yield from story.ask("barred", "cluster", story.told("barred"))


def _aggregate(story: EpisodeSoFar) -> Iterator[Probe]:
    incidents = story.all_told(*_INCIDENTS)
    if len(incidents) > 1:
        for probe in story.ask("incidents", "incident", *incidents):
            yield probe._replace(answer_parts=tuple(told.fields["incident"] for told in incidents))


def _multi_hop(story: EpisodeSoFar) -> Iterator[Probe]:
    owner, member = story.told("owner"), story.told("member")
    yield from story.ask("upstream_owner", "person", story.told("dependency"), story.upstream_told("owner"))
    yield from story.ask("owner_team", "team", owner, member)
    yield from story.ask("owner_pager", "pager", owner, member, story.told("pager"))


def _unanswerable(story: EpisodeSoFar) -> Iterator[Probe]:
    # Only once the service has been named, so that there is something to mistake for an answer.
    if owner := story.told("owner"):
        misnamed = {**story.episode.facts["setting_distractor"], "service": story.near_miss()}
        for form, fields in {**story.episode.unknowns, "setting": misnamed}.items():
            yield Probe(form, fields, (), (), story.episode.service.en, owner.positions[0])


CLASSES: dict[str, Callable[[EpisodeSoFar], Iterator[Probe]]] = {
    "lexical": _lexical,
    "semantic": _semantic,
    "hybrid": _hybrid,
    "temporal": _temporal,
    "provenance": _provenance,
    "currency": _currency,
    "negation": _negation,
    "aggregate": _aggregate,
    "multi-hop": _multi_hop,
    "unanswerable": _unanswerable,
}
