"""From a cell's samples to its measurements: the one path for every figure."""

from collections.abc import Iterable, Iterator

from memcurve_analysis.catalogue import OCCASIONAL_FAMILIES, metrics_by_name
from memcurve_analysis.figures import Figure, StageView, Subject, absent
from memcurve_analysis.figures.models import ledger_figures
from memcurve_analysis.machines import UNTIMED, is_timing
from memcurve_analysis.manifest import CellRecord, Manifest
from memcurve_analysis.measurements import ALL, Measurement, join_pairs, split_pairs
from memcurve_analysis.metric import Metric
from memcurve_analysis.noise import BESIDE_RUN
from memcurve_analysis.reading.figures import figures as of_reading
from memcurve_analysis.reading.samples import PassSample
from memcurve_analysis.replayed import without_replayed_time
from memcurve_analysis.samples import Sample
from memcurve_analysis.suites import find_suite
from memcurve_analysis.ties import QuestionScores


def subject_of(manifest: Manifest, cell: CellRecord) -> Subject:
    return Subject(
        run=manifest.run,
        suite=manifest.plan["suite"],
        workload=manifest.workload.name,
        system=cell.system,
        params=cell.params,
        repeat=cell.repeat,
        k=manifest.plan["k"],
        control=cell.control,
        timed=manifest.timed,
        options=manifest.plan.get("options", {}),
        workload_kind=manifest.workload.kind,
        keeps_nothing=bool((cell.info or {}).get("keeps_nothing")),
        concurrency=(cell.info or {}).get("concurrency", ""),
    )


def measure_stage(subject: Subject, stage: int, samples: Iterable[Sample]) -> list[Measurement]:
    """The rows of one stage, from all of its cell's samples so far."""
    if not (steps := find_suite(subject.suite).scoring.steps):
        return _measure(StageView(subject, stage, samples))
    rows = [row for view in steps.views(subject, stage, samples) for row in _measure(view)]
    return [*rows, *steps.fits(rows)]


def measure_step(subject: Subject, stage: int, population: int, samples: Iterable[Sample]) -> list[Measurement]:
    """The rows that `measure_stage` will give for one finished step."""
    steps = find_suite(subject.suite).scoring.steps
    return _measure(steps.finished_view(subject, stage, population, samples)) if steps else []


def scored_rows(subject: Subject, stage: int, samples: Iterable[Sample]) -> list[tuple[Measurement, QuestionScores]]:
    """Those of a stage's rows on which systems can be paired, each with what its questions earned."""
    steps = find_suite(subject.suite).scoring.steps
    views = steps.views(subject, stage, samples) if steps else [StageView(subject, stage, samples)]
    return [(row, figure.scores) for view in views for row, figure in _with_figures(view) if figure.scores]


def _measure(view: StageView) -> list[Measurement]:
    return [row for row, _ in _with_figures(view)]


def _with_figures(view: StageView) -> list[tuple[Measurement, Figure]]:
    subject = view.subject
    metrics = metrics_by_name(subject.k, subject.suite)
    scoring = find_suite(subject.suite).scoring
    families = scoring.control_figures if subject.control else scoring.figures
    figures = [figure for of_family in (*families, ledger_figures) for figure in of_family(view)]
    if unknown := {figure.metric for figure in figures} - metrics.keys():
        raise ValueError(
            f"The suite {subject.suite} gave a figure of {min(unknown)}. Add that to its Scoring's metrics."
        )
    figures = _beside_another_run(view, metrics, without_replayed_time(view, metrics, figures))
    if view.of(PassSample):
        figures += of_reading(view)
    if not subject.timed:
        figures = list(_without_timings(subject, metrics, figures))
    if view.end.outcome != "ok":
        figures += _unreached(view, metrics, figures)
    order = {name: place for place, name in enumerate(metrics)}
    figures.sort(key=lambda figure: (figure.slice != ALL, figure.slice, order[figure.metric]))
    return [(_row(view, figure, metrics[figure.metric]), figure) for figure in figures]


def _beside_another_run(view: StageView, metrics: dict[str, Metric], figures: list[Figure]) -> list[Figure]:
    """RAM is marked as well as time, since processes share out the pages of the libraries that they have in common."""
    stages = {sample.stage for sample in view.so_far(Sample) if sample.beside_run}

    def disturbed(figure: Figure) -> bool:
        metric = metrics[figure.metric]
        reaches_back = metric.unit == "bytes/event" or figure.metric == "ram_baseline_bytes"
        overlaps = view.stage in stages or (reaches_back and bool(stages))
        return overlaps and figure.value is not None and is_timing(metric, view.subject.suite)

    return [figure.disturbed([BESIDE_RUN]) if disturbed(figure) else figure for figure in figures]


def _without_timings(subject: Subject, metrics: dict[str, Metric], figures: list[Figure]) -> Iterator[Figure]:
    """Each that a timed run would have gives the reason, once and with no slices."""
    given = {figure.metric for figure in figures}
    timings = {name: metric for name, metric in metrics.items() if is_timing(metric, subject.suite)}
    yield from (figure for figure in figures if figure.metric not in timings)
    for name, metric in timings.items():
        if name in given or not (metric.family in OCCASIONAL_FAMILIES or metric.fitted):
            yield absent(name, UNTIMED)


def _unreached(view: StageView, metrics: dict[str, Metric], figures: list[Figure]) -> Iterator[Figure]:
    """A stage that was cut short keeps the figures that were complete, and gives its reason for the others."""
    present = {figure.metric for figure in figures if figure.slice == ALL}
    for name, metric in metrics.items():
        if name not in present and metric.family not in OCCASIONAL_FAMILIES and not metric.fitted:
            yield Figure(name, None, n=0, outcome=view.end.outcome, note=view.end.note)


def _row(view: StageView, figure: Figure, metric: Metric) -> Measurement:
    subject = view.subject
    return Measurement(
        run=subject.run,
        suite=subject.suite,
        workload=subject.workload,
        system=subject.system,
        params=join_pairs({**split_pairs(subject.params), **figure.params}),
        repeat=subject.repeat,
        stage=view.end.stage,
        agents=view.end.agents,
        slice=figure.slice,
        metric=figure.metric,
        source=figure.source or metric.source,
        events=view.end.events,
        value=None if figure.value is None else float(figure.value),
        low=figure.interval[0] if figure.interval else None,
        high=figure.interval[1] if figure.interval else None,
        unit=metric.unit,
        n=figure.n,
        outcome=figure.outcome,
        note=figure.note,
        facts=figure.facts,
    )
