"""The auditability suite's first screen: who can account for what it remembers."""

from functools import partial

from memcurve_analysis.formatting import listed, named
from memcurve_analysis.results import Reading, Results, Series, Stage
from memcurve_analysis.standings import Measure, Standings
from memcurve_analysis.verdict import Verdict
from memcurve_analysis.views import Headline, headline_of, no_headline
from memcurve_suites.common.views.measures import NO_COST

_ABILITIES = {
    "inspectability": ("Lists memories", "list what is stored"),
    "provenance": ("Cites sources", "say where each memory came from"),
    "retrieval_transparency": ("Explains results", "explain a result"),
    "deletion_evidence": ("Proves deletion", "prove a deletion"),
    "mutation_lineage": ("Keeps versions", "show how a fact changed"),
    "tamper_evidence": ("Reveals tampering", "reveal tampering with files"),
}


def _has(ability: str, results: Results, series: Series, stage: Stage) -> Reading:
    """An ability counts only if every repeat earned it."""
    rows = results.repeat_rows(ability, series, stage)
    lacking = any(row.value == 0 or row.outcome == "unsupported" for row in rows)
    earned = sum(row.value == 1 for row in rows) == results.repeats_of(series)
    return Reading(
        series=series, stage=stage, unit="flag", value=1 if earned else 0 if lacking else None, gap="unknown"
    )


def earned(results: Results, series: Series, stage: Stage) -> Reading:
    known = [value for one in _ABILITIES if (value := _has(one, results, series, stage).value) is not None]
    if not known:
        return results.readings(next(iter(_ABILITIES)), series, stage)[0]
    return Reading(series=series, stage=stage, unit="abilities", value=sum(known), n=len(_ABILITIES))


_COLUMNS = [
    Measure(
        title,
        ability,
        f"It can {can}.",
        better="higher",
        read=partial(_has, ability),
        spell=lambda one: "yes" if one.value else "not shown",
        most=0,
    )
    for ability, (title, can) in _ABILITIES.items()
]
_EARNED = Measure(
    "Abilities",
    "abilities",
    "Out of these six. Each must pass all checks.",
    f"{{}} of {len(_ABILITIES)} audit abilities",
    better="higher",
    read=earned,
    most=len(_ABILITIES),
)


def headline(results: Results, stage: Stage | None = None, /) -> Headline:
    if not (stage := stage or next(iter(results.stages), None)):
        return no_headline(results)
    standings = Standings(results, stage, _EARNED, _COLUMNS, "count", doubt="on fixed pass-or-fail checks", where="")
    if not standings.scores:
        return no_headline(results)
    first = standings.subjects[0]
    can, cannot = (
        [_ABILITIES[one.metric][1] for one in _COLUMNS if standings.of(one, first).value == value] for value in (1, 0)
    )
    alike = [
        one.name
        for one in standings.subjects
        if all(standings.of(a, one).value == standings.of(a, first).value for a in _COLUMNS)
    ]
    clauses = [f"can {listed(can)}"] if can else []
    clauses += [f"{'were' if alike[1:] else 'was'} not shown to {listed(cannot, 'or')}"] if cannot else []
    return headline_of(
        standings, [Verdict(standings).lead(), NO_COST, f"{named(alike)} {', but '.join(clauses)}." * bool(clauses)], ()
    )
