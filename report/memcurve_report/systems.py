"""What a system's page says of it in each run: its place, and how it stands in each class of questions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from memcurve_analysis.comparison.changes import higher_is_better
from memcurve_analysis.formatting import counted, named
from memcurve_analysis.measurements import ALL
from memcurve_analysis.places import Place, places
from memcurve_analysis.results import Reading, Results, Series, Stage
from memcurve_analysis.tables import Tone
from memcurve_report.evidence import Evidence


@dataclass(frozen=True, slots=True)
class GroupScore:
    """One system's share in a class or category, beside the others'."""

    group: str
    reading: Reading
    others: list[float]
    """Of the other systems, without the controls."""
    standing: str
    """Only what the intervals show."""
    tone: Tone


@dataclass(frozen=True, slots=True)
class Profile:
    """Those of one run, at one size."""

    title: str
    scores: Mapping[Series, list[GroupScore]]
    """Best first."""

    def finding(self, series: Series) -> str:
        own = self.scores[series]
        strong, weak = ([one.group for one in own if one.tone == tone] for tone in ("yes", "no"))
        said = [f"Clearly the best in {named(strong, 4)}."] if strong else []
        said += [f"Clearly behind another system in {named(reversed(weak), 4)}."] if weak else []
        if not said and any(one.standing for one in own):
            return "This run shows it neither clearly the best nor clearly behind in any of these."
        return " ".join(said)


def profile_of(evidence: Evidence | None, stage: Stage | None) -> Profile | None:
    """On the first way of scoring that has figures for several groups."""
    if not evidence or not stage:
        return None
    results, noun = evidence.results, evidence.cases.group_noun
    own = {slice: metric for metric, slice in reversed(list((evidence.cases.groups or {}).items()))}
    for basis in evidence.bases:
        if basis.metric not in results.metrics or not higher_is_better(results.metrics[basis.metric]):
            continue
        at = stage.whole.along(*basis.along) if basis.along else stage.whole
        figures = {group: (basis.metric, slice) for group, slice in evidence.slices.items()}
        title = "Scenarios passed" if results.metrics[basis.metric].is_pass_rate else basis.title
        if not any(results.has_rows(metric, at, slice) for metric, slice in figures.values()):
            # A suite may give each group a metric of its own.
            title, figures = "Score", {group: (own[one], ALL) for group, one in evidence.slices.items() if one in own}
        scores: dict[Series, list[GroupScore]] = {one: [] for one in results.series}
        for group, (metric, slice) in figures.items():
            for one in _scores(results, metric, at, group, slice):
                scores[one.reading.series].append(one)
        if any(len(its) > 1 for its in scores.values()):
            ordered = {one: sorted(its, key=lambda score: -(score.reading.value or 0)) for one, its in scores.items()}
            return Profile(f"{title} by {noun}", ordered)
    return None


def _scores(results: Results, metric: str, stage: Stage, group: str, slice: str) -> Iterator[GroupScore]:
    readings = [results.reading(metric, one, stage, slice) for one in results.series]
    readings = [one for one in readings if one.value is not None and one.unit == "share"]
    ranked = places(results, metric, stage, slice)
    for reading in readings:
        others = [one.value or 0 for one in readings if one is not reading and not one.series.control]
        yield GroupScore(group.replace("_", " "), reading, others, *_standing(ranked, reading.series))


def _standing(ranked: Mapping[Series, Place], series: Series) -> tuple[str, Tone]:
    if series not in ranked or len(ranked) < 2:
        return "", ""
    place = ranked[series]
    if place.rank > 1:
        return f"behind {counted(place.rank - 1, 'system', 'systems')}", "no"
    if not place.tied:
        return "clearly the best", "yes"
    return "among the best" if any(one.rank > 1 for one in ranked.values()) else "no clear difference", "quiet"
