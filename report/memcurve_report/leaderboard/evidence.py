"""What lies behind one system's scores at one size."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from memcurve_analysis.results import Series, Stage
from memcurve_analysis.samples import Sample
from memcurve_report.leaderboard.entrants import Run
from memcurve_suites.auditability.samples import AbilityTrial
from memcurve_suites.common.scenarios.results import Played, played

_KINDS = ("transcript", "retrieval", "snapshot", "reply", "check", "trial")


@dataclass(frozen=True, slots=True)
class Evidence:
    """One page. Each item comes with its repeat."""

    run: Run
    series: Series
    stage: Stage
    categories: dict[str, list[tuple[int, Played]]]
    abilities: dict[str, list[tuple[int, AbilityTrial]]]


def evidence_of(run: Run) -> Iterator[Evidence]:
    results, samples = run.results, defaultdict[tuple[int, int], list[Sample]](list)
    for kind in _KINDS:
        for number, sample in run.record.samples(kind):
            samples[number, sample.stage].append(sample)
    for series in results.series:
        for stage in results.stages:
            page = Evidence(run, series, stage, {}, {})
            for cell in sorted(results.cells(series), key=lambda cell: cell.repeat):
                own = samples[cell.number, stage.per_agent]
                for play in played(own):
                    page.categories.setdefault(play.transcript.category, []).append((cell.repeat, play))
                for trial in (sample for sample in own if isinstance(sample, AbilityTrial)):
                    page.abilities.setdefault(trial.ability, []).append((cell.repeat, trial))
            yield page
