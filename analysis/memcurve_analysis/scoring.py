"""The side of a suite that works on stored results: its samples, its metrics, and the way from one to the other."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from operator import or_
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field, TypeAdapter

from memcurve_analysis.figures import Figure, StageView, Subject
from memcurve_analysis.manifest import SAMPLE_FILES, SUITE_FILES, CellRecord, Manifest
from memcurve_analysis.measurements import Measurement
from memcurve_analysis.metric import Metric
from memcurve_analysis.reading.samples import READING_SAMPLES
from memcurve_analysis.reading.tasks import ReadingTask
from memcurve_analysis.redaction.rules import Rules
from memcurve_analysis.samples import COMMON_SAMPLES, Sample, Trial

Axis = Literal["events", "agents", "background", "none"]
Figures = Callable[[StageView], Iterable[Figure]]
Rows = Sequence[Measurement]


class Steps(NamedTuple):
    """How to score a suite whose stages are measured at several numbers of agents, each as if it were a stage."""

    views: Callable[[Subject, int, Iterable[Sample]], Iterable[StageView]]
    """Of each step of a stage that has ended."""
    finished_view: Callable[[Subject, int, int, Iterable[Sample]], StageView]
    """Of one finished step, by its stage and its agents, whether or not the stage has ended."""
    fits: Callable[[Rows], Iterable[Measurement]]
    """The rows that span a stage's steps."""


class RateSettings(NamedTuple):
    """The terms on which a run found its highest rates."""

    p99_ms: float
    write_share: float
    """Of the calls in its mixed load."""


@dataclass(frozen=True, kw_only=True)
class Scoring:
    """A small suite needs the first three fields alone. Every function here is pure."""

    samples: Sequence[type[Sample]] = ()
    """Its own types, beside the common ones. Each is a subclass of `Trial`."""
    metrics: Sequence[Metric] = ()
    """In the order of their rows. The ledger's are added to those of every suite."""
    figures: Sequence[Figures] = ()
    """Each gives some of a stage's figures."""

    control_figures: Sequence[Figures] = ()
    """The same for a control, which starts no system. Without them, the suite takes no controls."""
    steps: Steps | None = None
    row_params: tuple[str, ...] = ()
    """What its rows add to their cell's `params`."""
    pool: Callable[[Manifest, Rows], Iterable[Measurement]] | None = None
    """In place of the usual pooling over repeats."""
    across: Callable[[Manifest, Rows, Iterable[tuple[int, Sample]]], Iterable[Measurement]] = lambda *_: ()
    """Further rows that span cells, from the cells' rows and their query samples, which can be read once."""
    faults: Callable[[Manifest, CellRecord, Sequence[Sample]], Iterable[str]] = lambda *_: ()
    """For `verify`: where a cell's samples are not those of the suite's protocol."""
    tasks: Callable[[Mapping[str, Any], Sequence[Sample], int], Iterable[ReadingTask]] | None = None
    """What a reader gets after the last cell, from the manifest's plan, a cell's samples and a stage."""
    files: Mapping[str, Callable[[Manifest, Rows, Mapping[int, Sequence[Sample]]], str]] = field(default_factory=dict)
    """The text of those of `SUITE_FILES` that its bundles have."""

    redaction: Rules = field(default_factory=dict)
    """What `no_text` keeps of its samples. Text that has no rule is left out."""
    kept_notes: Sequence[str] = ()
    """Patterns of the notes of its manifests that stay under `no_text`."""
    kept_options: tuple[str, ...] = ()
    """Keys of the plan's `options` that hold the lab's own words alone, and so stay too."""

    axis: Axis = "events"
    """What grows along a run: a history's events, the number of agents, the background of scenarios, or nothing."""
    machine_bound: bool = False
    """Whether all its figures depend on the machine, as under load, and not only time and RAM."""
    comparable_rows: Callable[[Iterable[Measurement]], Iterable[Measurement]] = list
    """Those that can be held against another run's."""
    compared_by_slice: Collection[Metric] = ()
    """The metrics of which every slice is compared unasked, as `metric[slice]`."""
    compared_at: Callable[[Mapping[str, Any]], Sequence[Mapping[str, object]]] = lambda _: [{}]
    """From the plan's `options`, the values of its `row_params`. Each gets a comparison of its own."""
    headlines: tuple[str, ...] = ()
    """The metrics that a comparison shows unasked, beside the usual ones."""
    free_options: tuple[str, ...] = ()
    """Those of its own options in which two runs that are compared may differ."""
    model_acts: Callable[[Mapping[str, Any]], bool] = lambda _: False
    """From the plan's `options`, whether the reader's model acts in its tasks, so that every score rests on it."""
    rate_settings: Callable[[Mapping[str, Any]], RateSettings | None] = lambda _: None
    """For projections, from the manifest's plan, where the suite has `max_rate_per_s`."""

    def __post_init__(self) -> None:
        for one in self.samples:
            tag = one.model_fields.get("trial")
            if one.model_fields["kind"].default not in SAMPLE_FILES or (issubclass(one, Trial) and not tag):
                raise TypeError(
                    f'{one.__name__} must derive from Trial, and have a field trial: Literal["NAME"] = "NAME"'
                )
        if unknown := self.files.keys() - SUITE_FILES:
            raise TypeError(f"A bundle has no place for {min(unknown)}. A suite may add {' and '.join(SUITE_FILES)}")

    def has_metric(self, name: str) -> bool:
        """By its name in the catalogue, such as `recall@k`."""
        return any(metric.name == name for metric in self.metrics)

    @cached_property
    def parser(self) -> TypeAdapter[Sample]:
        """Of any sample of its runs."""
        types: tuple[type[Sample], ...] = (*COMMON_SAMPLES, *READING_SAMPLES, *self.samples)
        trials: Any = reduce(or_, (one for one in types if issubclass(one, Trial)))
        others: Any = reduce(or_, (one for one in types if not issubclass(one, Trial)))
        return TypeAdapter(
            Annotated[others | Annotated[trials, Field(discriminator="trial")], Field(discriminator="kind")]
        )
