"""The panel: the first stage's questions, asked again at every later stage. Its asking, figures and views."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from operator import attrgetter
from statistics import fmean
from typing import NamedTuple

from memcurve_analysis.charts import Chart
from memcurve_analysis.controls import Control
from memcurve_analysis.figures import Figure, StageView, absent, retrieval
from memcurve_analysis.findings.words import figure
from memcurve_analysis.formatting import counted, join_remarks
from memcurve_analysis.intervals import clusters_of, mean_interval
from memcurve_analysis.measurements import PANEL
from memcurve_analysis.metric import Metric
from memcurve_analysis.ranking import name_no_event
from memcurve_analysis.results import Results
from memcurve_analysis.samples import QuerySample, Sample
from memcurve_analysis.tables import Column, Table, fill
from memcurve_analysis.views import Line
from memcurve_suites.api import Preparation, Prepared
from memcurve_suites.common.controls import control_samples, first_hits
from memcurve_suites.common.script import Script, Stage
from memcurve_suites.scaling.full_context import whole_history
from memcurve_workloads.model import Question

RECALL_CHANGE = "recall_change"
CHANGE_METRIC = Metric(
    RECALL_CHANGE,
    "forensics",
    "share",
    "Recall at the plan's k on the panel, less the first stage's, paired by question.",
    higher_is_better=True,
    bounds=(-1, 1),
)
_USUAL_QUERIES = 1500
"""Enough to tell 0.05 of recall among up to six systems. methodology/statistics.md has the sum."""
_ENOUGH = 100
"""Questions for a p99, and to tell a change in recall of about 0.1."""
_REMEDY = "Choose a larger first stage, or ask more questions."
KEPT_NOTES = (
    r"The panel, which is asked again at every size, has only \d+ questions? with gold: too few to tell a small change "
    r"in recall\.",
    r"The first stage has no question with gold, so there is no panel, and each size is asked other questions\.",
)


class Asking(NamedTuple):
    """What a stage asks beside its own questions."""

    places: dict[Question, int]
    """The panel, as it stands at this stage."""
    panel_only: list[Question]
    reworded: list[Question]
    """Timed in place of those that were asked before, where too few are new."""


def askings(script: Script) -> Iterator[Asking]:
    """For each stage."""
    times_asked = Counter[tuple[int, str]]()
    for stage in script.stages:
        places, panel_only = _panel(stage)
        timed = [question for question in stage.questions if question.headline and stage.again is not None]
        old = {(one.history, one.text): one for one in timed if times_asked[one.history, one.text]}
        reworded = [_reworded(question, times_asked[key]) for key, question in old.items()]
        yield Asking(places, panel_only, reworded if len(timed) - len(old) < _ENOUGH else [])
        if not script.afresh:
            times_asked.update({(one.history, one.text) for one in (*stage.questions, *panel_only)})


def _panel(stage: Stage) -> tuple[dict[Question, int], list[Question]]:
    panel = dict.fromkeys(question for question in stage.again or () if question.headline)
    if not any(question.gold for question in panel):
        return {}, []
    own = set(stage.questions)
    return {question: place for place, question in enumerate(panel)}, [one for one in panel if one not in own]


def _reworded(question: Question, turn: int) -> Question:
    """The same words are as much work for a search, and in another order they are new to a cache."""
    words = question.text.split()
    text = " ".join(words[turn:] + words[:turn]) if turn < len(words) else f"{question.text} ({turn})"
    return Question(id=question.id, history=question.history, text=text, time=question.time, gold=())


def prepare(preparation: Preparation[None]) -> Prepared:
    """Counts what is asked beside each stage's questions, and says so if the panel is too small."""
    script, workload, notes = preparation.replay(_USUAL_QUERIES)
    stages = []
    for stage, asking in zip(script.stages, askings(script), strict=True):
        counts = {"panel": len(asking.places), "panel_only": len(asking.panel_only), "reworded": len(asking.reworded)}
        stages.append(replace(stage, record=stage.record.model_copy(update=counts)))
    workload = workload.model_copy(update={"stages": [stage.record for stage in stages]})
    return Prepared(replace(script, stages=stages), workload, [*notes, *_too_small(stages)])


def _too_small(stages: Sequence[Stage]) -> Iterator[str]:
    if stages[0].again is None or not any(question.gold for stage in stages for question in stage.questions):
        return
    if not (size := sum(bool(question.gold) for question in _panel(stages[0])[0])):
        yield (
            "The first stage has no question with gold, so there is no panel, and each size is asked other questions. "
            + _REMEDY
        )
    elif size < _ENOUGH:
        yield (
            f"The panel, which is asked again at every size, has only {counted(size, 'question', 'questions')} with "
            f"gold: too few to tell a small change in recall. {_REMEDY}"
        )


def played(control: Control, script: Script, stage: Stage, k: int) -> Iterator[Sample]:
    """A control's samples at a stage, the panel's among them."""
    places, panel_only = _panel(stage)
    asked = [*stage.questions, *panel_only]
    hand_over = whole_history if control == "full-context" else first_hits
    samples = list(control_samples(control, script, replace(stage, questions=asked), k, hand_over))
    queries = (sample for sample in samples if isinstance(sample, QuerySample))
    for number, (question, query) in enumerate(zip(asked, queries, strict=True)):
        query.panel = places.get(question)
        if number >= len(stage.questions):
            query.purpose = "panel"
    return iter(samples)


def panel_figures(view: StageView) -> Iterator[Figure]:
    asked = [query for query in view.so_far(QuerySample) if query.panel is not None]
    if not asked or view.end.outcome != "ok" or asked[0].whole:
        return
    first_stage = min(query.stage for query in asked)
    asked.sort(key=attrgetter("panel"))
    first, now = ([query for query in asked if query.stage == stage] for stage in (first_stage, view.stage))
    yield from retrieval.quality(now, view.subject.k, lambda _: [PANEL])
    yield from retrieval.by_chance(now, view.subject.k, lambda _: [PANEL])
    if view.stage > first_stage and len(first) == len(now):
        yield replace(_change(first, now, f"recall@{view.subject.k}"), slice=PANEL)


def _change(first: Sequence[QuerySample], now: Sequence[QuerySample], recall: str) -> Figure:
    if any(name_no_event([hit for query in queries for hit in query.hits]) for queries in (first, now)):
        return absent(RECALL_CHANGE, retrieval.NO_IDS)
    pairs = [(before, after) for before, after in zip(first, now, strict=True) if before.gold]
    sure, best = retrieval.sure_scores, retrieval.best_scores
    least = [sure(after)[recall] - best(before)[recall] for before, after in pairs]
    most = [best(after)[recall] - sure(before)[recall] for before, after in pairs]
    if doubt := retrieval.withheld(RECALL_CHANGE, least, most):
        return doubt
    clusters = [cluster for cluster, query in zip(clusters_of(now), now, strict=True) if query.gold]
    interval = mean_interval(least, clusters)
    failed = sum(before.outcome != "ok" or after.outcome != "ok" for before, after in pairs)
    note = join_remarks(
        f"{counted(failed, 'question', 'questions')} failed at either size, as a miss" if failed else "",
        "" if interval else retrieval.TOO_FEW,
    )
    return Figure(
        RECALL_CHANGE, fmean(least), n=len(pairs), note=note, interval=interval and CHANGE_METRIC.clip(interval)
    )


def panel_chart(recall: Chart) -> Chart:
    """It takes the place and the name of overall recall's."""
    caption = f"{recall.caption} The first size's questions, asked again at every size."
    return replace(recall, title=f"{recall.title}, the same questions", caption=caption, slice=PANEL)


def with_panel(results: Results, charts: Iterable[Chart]) -> Iterator[Chart]:
    for chart in charts:
        if chart.name == results.recall and results.recall_slice == PANEL:
            caption = f"{chart.caption} Each size may ask other questions, so a change need not be due to size."
            yield panel_chart(chart)
            yield replace(chart, title=f"{chart.title}, all questions", caption=caption, key=f"{chart.name}_all")
        else:
            yield chart


def change_table(results: Results) -> Table:
    """Without rows where the run has no panel."""
    lead = (
        "The panel is the first size's questions, asked again at every size. Its change is against the first size, "
        "paired by question. All questions are those that a size can ask."
    )
    columns = [
        Column(f"Recall@{results.k}, panel", results.recall, PANEL),
        Column("Change", RECALL_CHANGE, PANEL),
        Column(f"Recall@{results.k}, all questions", results.recall),
    ]
    stages = results.stages if results.recall_slice == PANEL else []
    return fill(results, Table("panel", "The same questions at every size", lead, []), columns, stages)


def change_lines(results: Results) -> Iterator[Line]:
    for series, stage in results.last_stages():
        change = results.reading(RECALL_CHANGE, series, stage, PANEL)
        if change.value is not None and not series.control:
            sizes = results.sizes_words(results.stages[0], stage)
            yield Line(f"{series.name}: on the panel, recall changes by {figure(change)} from {sizes}.")
