"""One side of a comparison: a system in one run, over all of its repeats."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from statistics import fmean

from memcurve_analysis.authors import authors_of
from memcurve_analysis.catalogue import cell_params
from memcurve_analysis.figures.retrieval import Scores, question_scores, slices_of
from memcurve_analysis.formatting import counted, series_label
from memcurve_analysis.intervals import clusters_of
from memcurve_analysis.machines import UNLIKE, machines_of, timing_names
from memcurve_analysis.manifest import CellRecord, Manifest
from memcurve_analysis.measurements import ALL, BUDGET_PARAM, PANEL, Measurement, split_pairs
from memcurve_analysis.reading.figures import paired_answer_scores
from memcurve_analysis.reading.samples import AnswerSample
from memcurve_analysis.results import Results
from memcurve_analysis.samples import QuerySample, Sample
from memcurve_analysis.suites import find_suite


class ComparisonError(ValueError):
    """A comparison that cannot be made. The message names the cause and the remedy."""


@dataclass(frozen=True, slots=True)
class Estimate:
    """A side's figure at one stage."""

    values: tuple[float, ...] = ()
    """One from each repeat. Empty unless all have one: leaving out a repeat that failed would flatter the rest."""
    n: int = 0
    """The samples behind one repeat's value."""
    reported: bool = False
    lower_bound: bool = False
    concurrency: int = 1
    missing: str = ""
    """Why there are no values."""

    @property
    def value(self) -> float | None:
        return fmean(self.values) if self.values else None


def sliced_name(metric: str, slice: str) -> str:
    """As a comparison and its rules spell a figure."""
    return metric if slice == ALL else f"{metric}[{slice}]"


def split_name(name: str) -> tuple[str, str]:
    """Its metric and its slice."""
    metric, _, slice = name.partition("[")
    return metric, slice[:-1] or ALL


def steps_of(manifest: Manifest) -> list[int]:
    """The numbers of agents at which it measured, if they grew."""
    return sorted({stage.agents for stage in Results(manifest, []).stages if stage.agents})


class Side:
    """Takes a whole run's measurements, and its query samples followed by any answers, and keeps one system's.

    `params` also gives the suite's `row_params`, such as the budget at which it is taken. Where the number of agents
    grows, it is taken at one step, which is the last unless `agents` names another.
    """

    def __init__(
        self,
        manifest: Manifest,
        system: str,
        params: str,
        rows: Iterable[Measurement],
        samples: Iterable[tuple[int, Sample]],
        agents: int | None = None,
    ) -> None:
        self.manifest, self.system, self.params = manifest, system, params
        self.scoring, steps = find_suite(manifest.plan["suite"]).scoring, steps_of(manifest)
        self.agents: int | None = (agents or steps[-1]) if steps else None
        at_step = f" at {counted(self.agents, 'agent', 'agents')}" if self.agents else ""
        of_cells = cell_params(params, manifest.plan["suite"])
        # In any other suite, a parameter of that name is the system's own.
        budget = split_pairs(params).get(BUDGET_PARAM) if of_cells != params else None
        self.cells = [cell for cell in manifest.cells if (cell.system, cell.params) == (system, of_cells)]
        self.label = series_label(system, params, self.cells[0].modes_off if self.cells else ()) + at_step
        own = [
            row
            for row in self.scoring.comparable_rows(rows)
            if row.system == system and row.params in (params, of_cells)
        ]
        self._rows = {
            (row.repeat, row.stage, sliced_name(row.metric, row.slice)): row
            for row in own
            if self.agents in (None, row.agents)
        }
        self.embeds = any(row.metric == "embedding_calls" and row.value for row in own)
        self._kept_apart = timing_names(manifest) if len(machines_of(manifest, self.cells)) > 1 else set()
        self._scores: dict[tuple[int, int], dict[int, Scores]] = defaultdict(dict)
        self.questions: dict[int, dict[int, QuerySample]] = defaultdict(dict)
        """By stage and place, without their hits. Those that only the panel asks have places below 0."""
        self._places: dict[tuple[int, str], list[int]] = defaultdict(list)
        self.noisy_stages = {row.stage for row in self._rows.values() if row.facts.noisy}
        numbers = [cell.number for cell in self.cells]
        asked, authors = Counter[tuple[int, int]](), authors_of(manifest.workload.kind)
        for number, sample in samples:
            at = number, sample.stage
            if number in numbers and isinstance(sample, AnswerSample) and _is_of(sample, budget):
                self._scores[at].get(sample.place, {}).update(paired_answer_scores(sample, authors))
            if number not in numbers or not isinstance(sample, QuerySample) or sample.population != self.agents:
                continue
            if sample.purpose in ("measured", "panel"):
                place = asked[at] if sample.purpose == "measured" else -1 - (sample.panel or 0)
                asked[at] += place >= 0
                self._scores[at][place] = question_scores(sample) | _packed_scores(sample, budget)
                if number == numbers[0]:
                    self._keep(place, sample)

    def _keep(self, place: int, query: QuerySample) -> None:
        self.questions[query.stage][place] = query.model_copy(update={"hits": []})
        for slice in (*(slices_of(query) if place >= 0 else ()), *[PANEL] * (query.panel is not None)):
            self._places[query.stage, slice].append(place)

    def estimate(self, metric: str, stage: int) -> Estimate:
        if split_name(metric)[0] in self._kept_apart:
            return Estimate(missing=UNLIKE)
        values, rows = [], []
        for cell in self.cells:
            row = self._rows.get((cell.repeat, stage, metric))
            if row is None or row.value is None:
                repeat = f"in repeat {cell.repeat}, " if len(self.cells) > 1 else ""
                return Estimate(missing=repeat + self._why_missing(cell, row, metric))
            values.append(row.value)
            rows.append(row)
        reported, capped = any(row.source == "reported" for row in rows), any(row.facts.lower_bound for row in rows)
        concurrency = max(row.facts.concurrency for row in rows)
        return Estimate(tuple(values), min(row.n for row in rows), reported, capped, concurrency)

    def sliced(self) -> set[str]:
        """The names under which `estimate` gives slices."""
        return {name for repeat, stage, name in self._rows if repeat and stage is not None and "[" in name}

    def lacks_slice(self, name: str, stage: int) -> bool:
        """Whether it was asked the stage's questions, and none of them is of that figure's slice."""
        slice = split_name(name)[1]
        of_questions = slice != ALL and any(slice == one for _, one in self._places)
        return of_questions and not self._places.get((stage, slice)) and bool(self.estimate("error_rate", stage).values)

    def scores(self, name: str, stage: int) -> dict[int, float]:
        """By a question's place in the stage, its mean over the repeats. Empty unless each repeat has all samples."""
        metric, slice = split_name(name)
        places, of_cells = self._places.get((stage, slice), []), (self._scores[one.number, stage] for one in self.cells)
        repeats = [_metric_scores({at: own[at] for at in places if at in own}, metric) for own in of_cells]
        if any(scores.keys() != repeats[0].keys() for scores in repeats):
            return {}
        return {place: fmean(scores[place] for scores in repeats) for place in repeats[0]}

    def clusters(self, name: str, stage: int) -> dict[int, Hashable]:
        """By place. As the figure's own interval has them."""
        questions = self.questions[stage]
        places = self._places[stage, PANEL] if split_name(name)[1] == PANEL else [at for at in questions if at >= 0]
        return dict(zip(places, clusters_of([questions[place] for place in places]), strict=True))

    def _why_missing(self, cell: CellRecord, row: Measurement | None, metric: str) -> str:
        if row is not None:
            return row.note or row.outcome
        if cell.state != "done":
            return cell.note or f"its cell is {cell.state}"
        if any(one.fitted and one.name == metric for one in self.scoring.metrics):
            return "a fit stands at the last step alone"
        if "@" in metric and "[" not in metric:
            return f"the run asked for k = {self.manifest.plan['k']}, and {metric} needs k = {metric.split('@')[1]}"
        return "the run has no such figure"


def _is_of(answer: AnswerSample, budget: str | None) -> bool:
    return answer.group.get(BUDGET_PARAM) == (budget and int(budget))


def _packed_scores(query: QuerySample, budget: str | None) -> Scores:
    found = next((packed.answer_found for packed in query.packed if str(packed.budget) == budget), None)
    return {} if found is None else {"answer_in_context": float(found)}


def _metric_scores(questions: dict[int, Scores], metric: str) -> dict[int, float]:
    if metric != "abstention_accuracy":
        return {place: scores[metric] for place, scores in questions.items() if metric in scores}
    # Weighted, so that their plain mean is the mean of the two shares.
    answered = _metric_scores(questions, "answered")
    silent = {place: 1 - false for place, false in _metric_scores(questions, "false_retrieval_rate").items()}
    return {
        place: score * len(questions) / (2 * len(group))
        for group in (answered, silent)
        for place, score in group.items()
    }
