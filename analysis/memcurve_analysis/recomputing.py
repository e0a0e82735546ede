"""Computing a run's figures again from its samples, and holding the published ones against them."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace

from memcurve_analysis.across import POOLING, is_pooled
from memcurve_analysis.catalogue import OCCASIONAL_FAMILIES, metrics_by_name
from memcurve_analysis.figures import Subject
from memcurve_analysis.manifest import SCORING, Manifest
from memcurve_analysis.measurements import Measurement
from memcurve_analysis.measuring import measure_stage, measure_step, subject_of
from memcurve_analysis.notes import DECODED_FLAGS
from memcurve_analysis.places import spanning_rows
from memcurve_analysis.samples import Sample, StageSample, StepEnd
from memcurve_analysis.suites import find_suite

_COLUMNS = [column.name for column in fields(Measurement)]
_KEY, _CONTENT = _COLUMNS[: _COLUMNS.index("events")], _COLUMNS[_COLUMNS.index("events") :]
_TOLERANCE = 1e-9
_FACTS_SINCE = 4

Key = tuple[object, ...]


@dataclass(slots=True)
class Comparison:
    """How a run's figures stand to its samples."""

    compared: int = 0
    faults: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    """What could not be compared, and why."""


def compare_figures(
    manifest: Manifest, published: Sequence[Measurement], samples: Mapping[int, Sequence[Sample]]
) -> Comparison:
    """`samples` holds those of each cell, by its number."""
    result, given = Comparison(), {_key(row): row for row in published}
    expected = {_key(row): _as_of(manifest, row) for row in _recompute(manifest, given, samples, result.remarks)}
    metrics = metrics_by_name(manifest.plan["k"], manifest.plan["suite"])
    columns, skipped, unheld = _CONTENT, list[str](), set[str]()
    if manifest.scoring < SCORING:
        columns = [column for column in _CONTENT if column != "note"]
        had = {row.metric for row in published}
        revised = {name for name, metric in metrics.items() if metric.revised > manifest.scoring}
        usual = {name for name, metric in metrics.items() if metric.family not in OCCASIONAL_FAMILIES}
        # One that not every stage has, and of which it has no row at all, may have been added since.
        lacking = {row.metric for row in expected.values()} - had - usual
        unheld, skipped = revised | lacking, ["the wording of notes", *sorted(revised & had)]
        if lacking:
            skipped.append(f"metrics of which it has no rows ({', '.join(sorted(lacking))})")
    if repooled := manifest.scoring < POOLING and any(map(is_pooled, published)):
        skipped.append("the intervals across repeats and stages, which reports work out afresh")
    repooled_otherwise = {name for name, metric in metrics.items() if metric.pooling != "mean"}
    if skipped:
        result.remarks.append(f"Scored by revision {manifest.scoring} of {SCORING}. Not checked: {', '.join(skipped)}.")
    counts = Counter(map(_key, published))
    for key, row in (given | expected).items():
        if counts[key] > 1:
            result.faults.append(f"{_name(row)}: this row is there {counts[key]} times.")
            continue
        old_pool = repooled and is_pooled(row)
        if row.metric in unheld or (old_pool and key in expected and row.metric in repooled_otherwise):
            continue
        result.compared += 1
        checked = [column for column in columns if column not in ("low", "high")] if old_pool else columns
        if differences := "; ".join(_differences(given.get(key), expected.get(key), checked)):
            result.faults.append(f"{_name(row)}: {differences}.")
    return result


def _as_of(manifest: Manifest, row: Measurement) -> Measurement:
    """The rows of earlier revisions stored no flags, and their notes tell only of some."""
    flags = tuple(flag for flag in row.facts.flags if flag in DECODED_FLAGS or manifest.scoring >= _FACTS_SINCE)
    return row if flags == row.facts.flags else replace(row, facts=replace(row.facts, flags=flags))


def _recompute(
    manifest: Manifest, given: Mapping[Key, Measurement], samples: Mapping[int, Sequence[Sample]], remarks: list[str]
) -> list[Measurement]:
    rows = list[Measurement]()
    for cell in manifest.cells:
        own, subject = samples[cell.number], subject_of(manifest, cell)
        cut_short = manifest.state != "done" and cell.state in ("running", "interrupted")
        # A suite with steps saves each step's figures before their stage ends, which a kill may keep it from doing.
        steps = {_key(row): row for row in _step_rows(subject, own) if _key(row) in given} if cut_short else {}
        rows += steps.values()
        stages = [sample.stage for sample in own if isinstance(sample, StageSample)]
        for stage in stages:
            measured = [row for row in measure_stage(subject, stage, own) if _key(row) not in steps]
            # A kill can fall between saving a stage's samples and saving its figures.
            killed = cut_short and stage == stages[-1]
            if killed and not any(_key(row) in given for row in measured):
                remarks.append(f"Cell {cell.number} was cut short before the figures of stage {stage} were saved.")
            else:
                rows += measured
    # As the run had them: a resumed cell comes after those that were kept.
    places = {key: place for place, key in enumerate(given)}
    rows.sort(key=lambda row: places.get(_key(row), len(places)))
    every = ((cell, sample) for cell, own in samples.items() for sample in own)
    across = spanning_rows(manifest, rows, every, samples.__getitem__)
    if across and manifest.state != "done" and all(None not in (row.repeat, row.stage) for row in given.values()):
        remarks.append("The run was cut short before its figures across stages and repeats were saved.")
        return rows
    return rows + across


def _step_rows(subject: Subject, samples: Sequence[Sample]) -> Iterator[Measurement]:
    for step in samples:
        if isinstance(step, StepEnd) and step.population:
            yield from measure_step(subject, step.stage, step.population, samples)


def _differences(given: Measurement | None, expected: Measurement | None, columns: Sequence[str]) -> Iterator[str]:
    if given and expected:
        for column in columns:
            found, computed = getattr(given, column), getattr(expected, column)
            if not _agree(found, computed):
                yield f"{column} is {_shown(found)}, but the samples give {_shown(computed)}"
    elif given:
        yield f"value is {_shown(given.value)}, but the samples give no such row"
    elif expected:
        yield f"the row is missing, but the samples give {_shown(expected.value)}"


def _agree(found: object, computed: object) -> bool:
    """Sums and logarithms differ in their last digits between machines. Whole numbers do not."""
    if isinstance(found, float) and isinstance(computed, float) and not (found.is_integer() and computed.is_integer()):
        return math.isclose(found, computed, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE)
    return found == computed


def _key(row: Measurement) -> Key:
    return tuple(getattr(row, column) for column in _KEY)


def _name(row: Measurement) -> str:
    columns = (
        "system",
        "params",
        "repeat",
        "stage",
        *["agents"] * (find_suite(row.suite).scoring.axis == "agents"),
        "slice",
        "metric",
    )
    return ", ".join(f"{column} {value}" for column in columns if (value := getattr(row, column)) not in (None, ""))


def _shown(value: object) -> str:
    return "nothing" if value in (None, "") else repr(value)
