"""Whether a run's samples are those of the protocol that its manifest states."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from memcurve_analysis.manifest import CellRecord, Manifest, StageRecord
from memcurve_analysis.samples import QuerySample, Sample, StageSample
from memcurve_analysis.suites import find_suite

_ASKED = {
    "question_id",
    "question",
    "history",
    "entity",
    "question_class",
    "age",
    "headline",
    "answerable",
    "answer_parts",
    "rubric",
    "gold",
    "filter",
    "asks_number",
    "panel",
}


def inconsistencies(manifest: Manifest, samples: Mapping[int, Sequence[Sample]]) -> Iterator[str]:
    """`samples` holds those of each cell, by its number."""
    yield from _cells_against_plan(manifest)
    for cell in manifest.cells:
        yield from (f"{_name(cell)}: {fault}." for fault in _cell_faults(manifest, cell, samples[cell.number]))
    for stage in manifest.workload.stages:
        yield from _unlike_questions(manifest, stage, samples)


def _cells_against_plan(manifest: Manifest) -> Iterator[str]:
    cells, repeats = manifest.cells, manifest.plan["repeats"]
    if len({cell.number for cell in cells}) < len(cells):
        yield "Two cells have the same number."
    for system, params in dict.fromkeys((cell.system, cell.params) for cell in cells):
        found = sorted(cell.repeat for cell in cells if (cell.system, cell.params) == (system, params))
        if len(found) != repeats or found != list(range(1, repeats + 1)):
            yield f"The plan has {repeats} repeats, but {f'{system} {params}'.strip()} has the repeats {found}."
    for entry in manifest.plan["systems"]:
        if not entry.get("optional") and all(cell.system != entry["name"] for cell in cells):
            yield f"The plan has the system {entry['name']}, but no cell has."


def _cell_faults(manifest: Manifest, cell: CellRecord, samples: Sequence[Sample]) -> Iterator[str]:
    stages, k = {stage.stage: stage for stage in manifest.workload.stages}, manifest.plan["k"]
    ends = [sample for sample in samples if isinstance(sample, StageSample)]
    for stage in sorted({sample.stage for sample in samples} - {0, *stages}):
        yield f"it has samples of stage {stage}, which the manifest lacks"
    for stage, count in Counter(end.stage for end in ends).items():
        if count > 1:
            yield f"stage {stage} ends {count} times"
    completed = {end.stage: end for end in ends if end.outcome == "ok"}
    for stage, record in stages.items():
        if end := completed.get(stage):
            panel = {s.panel for s in samples if isinstance(s, QuerySample) and s.stage == stage} - {None}
            found = end.events, end.agents, len(_measured(samples, stage)), len(panel)
            stated = record.events, manifest.workload.agents, record.questions, record.panel
            for what, number, wanted in zip(
                ("events", "agents", "questions", "panel questions"), found, stated, strict=True
            ):
                if number != wanted:
                    yield f"stage {stage} has {number} {what}, but the manifest says {wanted}"
        elif cell.state == "done":
            yield f"it is said to be done, but did not complete stage {stage}"
    yield from find_suite(manifest.plan["suite"]).scoring.faults(manifest, cell, samples)
    for query in samples:
        if isinstance(query, QuerySample) and (query.k != k or len(query.hits) > k):
            yield f"question {query.question_id} has k = {query.k} and {len(query.hits)} hits, but the plan's k is {k}"
            break


def _unlike_questions(manifest: Manifest, stage: StageRecord, samples: Mapping[int, Sequence[Sample]]) -> Iterator[str]:
    """A cell that was cut short has the first few of them."""
    asked = [(cell, _measured(samples[cell.number], stage.stage)) for cell in manifest.cells]
    asked.sort(key=lambda pair: -len(pair[1]))
    for cell, queries in asked[1:]:
        for query, other in zip(queries, asked[0][1], strict=False):
            if unlike := sorted(name for name in _ASKED if getattr(query, name) != getattr(other, name)):
                yield (
                    f"{_name(cell)} and {_name(asked[0][0])} were not asked alike: "
                    f"question {query.question_id} of stage {stage.stage} differs in {', '.join(unlike)}."
                )
                break


def _measured(samples: Sequence[Sample], stage: int) -> list[QuerySample]:
    return [s for s in samples if isinstance(s, QuerySample) and s.stage == stage and s.purpose == "measured"]


def _name(cell: CellRecord) -> str:
    return f"cell {cell.number} ({cell.system})"
