"""The facts of one episode: a service, its people, settings, releases, incidents and decisions, and a support case."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

from memcurve_workloads.synthetic.chance import draws
from memcurve_workloads.synthetic.concepts import SYMPTOMS
from memcurve_workloads.synthetic.names import Names, Service
from memcurve_workloads.synthetic.timeline import date_before

Fields = Mapping[str, Any]
"""What a note or a question says, as values for the places in its template."""

T = TypeVar("T")
Draw = Callable[[], int]
_DRAWS_PER_EPISODE = 32
_LIBRARY_KINDS = "cli codec core db forms grid hash http json lint lite logs maps math net orm rpc sdk sql ui".split()  # noqa: SIM905
_SITE_KINDS = "blog daily digest herald labs media news press times weekly".split()  # noqa: SIM905
_CLOCK = [f"{hour:02}:{minute:02}" for hour in range(24) for minute in range(60)]


class Attribute(NamedTuple):
    en: str
    pt: str
    prefix: str


ATTRIBUTES = (
    Attribute("listening port", "a porta de escuta", ""),
    Attribute("backup bucket", "o bucket de backup", "bkt-"),
    Attribute("cost centre", "o centro de custo", "CC-"),
    Attribute("signing key", "a chave de assinatura", "key-"),
    Attribute("main dashboard", "o painel principal", "dash-"),
    Attribute("build pipeline", "o pipeline de compilação", "ci-"),
)

_SETTINGS = (
    ("read_timeout", "ms"),
    ("retry_backoff", "ms"),
    ("flush_interval", "ms"),
    ("lease_duration", "ms"),
    ("heap_limit", "MB"),
    ("spool_quota", "MB"),
    ("max_payload", "KB"),
    ("buffer_size", "KB"),
)


class Episode(NamedTuple):
    service: Service
    upstream: int | None
    """The episode of the service that this one depends on."""
    facts: dict[str, Fields]
    """By role. A role that this episode does without is absent. A restatement has the very object of its original."""
    unknowns: dict[str, Fields]
    """What no history ever tells of this service, by the form of question that asks for it."""


def build_episode(key: str, shift: int, number: int, names: Names) -> Episode:
    """`key` names the seed and the history, and `shift` gives each history other owners."""
    draw = iter(draws(f"episode/{key}/{number}", _DRAWS_PER_EPISODE)).__next__
    service, incidents, team = names.service(number), names.incidents(number), names.team(number)
    owner, on_call, relief, critic, handler = names.people(number, shift, [draw(), draw(), draw(), draw()])
    # The second word keeps each of a pair from the other, and an answer from turning up by chance.
    word, choice = names.surname, draw()
    adopted = f"{word(draw()).lower()}-{_LIBRARY_KINDS[choice % 20]}"
    rejected = f"{word(draw()).lower()}-{_LIBRARY_KINDS[(choice + 7) % 20]}"
    allowed = f"{word(draw()).lower()}-{10 + (choice >> 8) % 90}"
    barred = f"{word(draw()).lower()}-{10 + ((choice >> 8) + 37) % 90}"
    site = f"{word(draw()).lower()}-{_SITE_KINDS[(choice >> 16) % 10]}.example"
    claimed, disputed = _distinct_figures(draw(), 2)
    ownership = {"service": service, "person": owner}
    facts: dict[str, Fields] = {
        "owner": ownership,
        "owner_again": ownership,
        "member": {"person": owner, "team": team},
        "pager": {"team": team, "pager": f"PG-{_five_digits(draw())}"},
        "on_call": {"service": service, "person": on_call},
        "handover": {"service": service, "person": relief},
        "claim": {"service": service, "witness": site, "load": f"{claimed} req/s"},
        "counterclaim": {"service": service, "witness": critic, "load": f"{disputed} req/s"},
        "adopted": {"service": service, "library": adopted},
        "rejected": {"service": service, "library": rejected},
        "allowed": {"service": service, "cluster": allowed},
        "barred": {"service": service, "cluster": barred},
        "case": {**names.case(number), "person": handler},
        "incident_distractor": {"incident": incidents[1], "person": owner},
    }
    episode = Episode(service, _upstream(number, draw), facts, {})
    if episode.upstream is not None:
        facts["dependency"] = {"service": service, "upstream": names.service(episode.upstream)}
    _add_attributes(episode, draw)
    _add_setting(episode, draw)
    _add_releases(episode, number, draw)
    _add_incidents(episode, incidents, draw)
    return episode


def chore(draw: int) -> Fields:
    """A routine job, which fills a slot that no episode uses. It names nothing that a question asks about."""
    return {"job": f"job-{draw >> 8:06x}", "count": 2 + draw % 997}


def _upstream(number: int, draw: Draw) -> int | None:
    if number == 0:
        return None
    # Each order of magnitude of distance is about as likely as any other.
    reach = min(number, 2 ** (draw() % (number.bit_length() + 1)))
    return number - 1 - draw() % reach


def _add_attributes(episode: Episode, draw: Draw) -> None:
    service = episode.service
    first, second, untold = _some(ATTRIBUTES, 3, draw())
    for role, attribute in (("attribute1", first), ("attribute2", second)):
        value = f"{attribute.prefix}{_five_digits(draw())}"
        episode.facts[role] = {"service": service, "attribute": attribute, "value": value}
    episode.facts["attribute_distractor"] = episode.unknowns["attribute"] = {"service": service, "attribute": untold}


def _add_setting(episode: Episode, draw: Draw) -> None:
    service, facts = episode.service, episode.facts
    setting, unit = _SETTINGS[draw() % len(_SETTINGS)]
    figures = _distinct_figures(draw(), 2 + draw() % 2)
    for role, figure in zip(("setting", "correction1", "correction2"), figures, strict=False):
        facts[role] = facts["setting_again"] = {"service": service, "setting": setting, "value": f"{figure} {unit}"}
    facts["setting_distractor"] = {"service": service, "setting": setting}


def _add_releases(episode: Episode, number: int, draw: Draw) -> None:
    service = episode.service
    major, minor = divmod(draw() % 720, 80)
    days_ago = 0
    for role, step in (("release3", 2), ("release2", 1), ("release1", 0)):
        patch, gap = divmod(draw() % 100, 10)
        days_ago += 2 + gap
        date = date_before(number, days_ago)
        episode.facts[role] = {
            "service": service,
            "version": f"v{1 + major}.{10 + minor + step}.{patch}",
            "date": date,
            # Many releases share a date, so a date alone would be found in a context by chance.
            "moment": f"{date} {_CLOCK[draw() % len(_CLOCK)]}",
        }
    # Releases lie at least two days apart, so the day after one has none.
    episode.unknowns["release_on"] = {"service": service, "date": date_before(number, days_ago - 1)}


def _add_incidents(episode: Episode, incidents: list[str], draw: Draw) -> None:
    service, facts = episode.service, episode.facts
    roles = ("incident1", "incident2", "incident3", "incident4")[: 2 + draw() % 3]
    for role, incident, symptom in zip(roles, incidents, _some(SYMPTOMS, 4, draw()), strict=False):
        facts[role] = {"service": service, "incident": incident, "symptom": symptom}
    facts["incident1_again"] = facts["incident1"]
    facts["cause"] = {"incident": incidents[0], "commit": f"{draw():08x}"}


def _some(items: tuple[T, ...], count: int, draw: int) -> tuple[T, ...]:
    start = draw % len(items)
    return (items + items[:count])[start : start + count]


def _five_digits(draw: int) -> int:
    """Small enough for a port."""
    return 10_000 + draw % 55_000


def _distinct_figures(draw: int, count: int) -> list[int]:
    """Up to three figures, all of four digits so that none holds another."""
    start, step = draw % 9000, 1 + draw // 9000 % 4000
    return [1000 + (start + n * step) % 9000 for n in range(count)]
