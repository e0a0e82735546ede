"""One side of a comparison: a system in one run, over all of its repeats."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from statistics import fmean

from memcurve_analysis.authors import authors_of
from memcurve_analysis.catalogue import cell_params
from memcurve_analysis.figures.retrieval import Scores, question_scores
from memcurve_analysis.formatting import counted, series_label
from memcurve_analysis.intervals import clusters_of
from memcurve_analysis.machines import UNLIKE, machines_of, timing_names
from memcurve_analysis.manifest import CellRecord, Manifest
from memcurve_analysis.measurements import ALL, BUDGET_PARAM, Measurement, split_pairs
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
    missing: str = ""
    """Why there are no values."""

    @property
    def value(self) -> float | None:
        return fmean(self.values) if self.values else None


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
        self.label = series_label(system, params) + at_step
        of_cells = cell_params(params, manifest.plan["suite"])
        # In any other suite, a parameter of that name is the system's own.
        budget = split_pairs(params).get(BUDGET_PARAM) if of_cells != params else None
        self.cells = [cell for cell in manifest.cells if (cell.system, cell.params) == (system, of_cells)]
        own = [
            row
            for row in self.scoring.comparable_rows(rows)
            if row.system == system and row.params in (params, of_cells)
        ]
        self._rows = {
            (row.repeat, row.stage, row.metric if row.slice == ALL else f"{row.metric}[{row.slice}]"): row
            for row in own
            if self.agents in (None, row.agents)
        }
        self._kept_apart = timing_names(manifest) if len(machines_of(manifest, self.cells)) > 1 else set()
        self._scores: dict[tuple[int, int], list[Scores]] = defaultdict(list)
        self._questions: dict[int, list[QuerySample]] = defaultdict(list)
        self.noisy_stages = {row.stage for row in self._rows.values() if row.facts.noisy}
        numbers = [cell.number for cell in self.cells]
        read, authors = Counter[tuple[int, int]](), authors_of(manifest.workload.kind)
        for number, sample in samples:
            if number in numbers and isinstance(sample, AnswerSample) and _is_of(sample, budget):
                stage = number, sample.stage
                self._scores[stage][read[stage]] |= paired_answer_scores(sample, authors)
                read[stage] += 1
            if number not in numbers or not isinstance(sample, QuerySample):
                continue
            if sample.purpose == "measured" and sample.headline and sample.population == self.agents:
                self._scores[number, sample.stage].append(question_scores(sample) | _packed_scores(sample, budget))
                if number == numbers[0]:
                    self._questions[sample.stage].append(sample.model_copy(update={"hits": []}))

    def estimate(self, metric: str, stage: int) -> Estimate:
        if metric.partition("[")[0] in self._kept_apart:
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
        return Estimate(tuple(values), min(row.n for row in rows), reported, capped)

    def sliced(self, metric: str) -> set[str]:
        """The names under which `estimate` gives its slices."""
        return {name for _, stage, name in self._rows if stage is not None and name.startswith(f"{metric}[")}

    def scores(self, metric: str, stage: int) -> dict[int, float]:
        """By a question's place in the stage, its mean over the repeats. Empty unless each repeat has all samples."""
        repeats = [_metric_scores(self._scores[cell.number, stage], metric) for cell in self.cells]
        if any(scores.keys() != repeats[0].keys() for scores in repeats):
            return {}
        return {place: fmean(scores[place] for scores in repeats) for place in repeats[0]}

    def clusters(self, stage: int, places: Iterable[int]) -> list[Hashable]:
        return clusters_of([self._questions[stage][place] for place in places])

    def _why_missing(self, cell: CellRecord, row: Measurement | None, metric: str) -> str:
        if row is not None:
            return row.note or row.outcome
        if cell.state != "done":
            return cell.note or f"its cell is {cell.state}"
        if any(one.fitted and one.name == metric for one in self.scoring.metrics):
            return "a fit stands at the last step alone"
        if "@" in metric:
            return f"the run asked for k = {self.manifest.plan['k']}, and {metric} needs k = {metric.split('@')[1]}"
        return "the run has no such figure"


def _is_of(answer: AnswerSample, budget: str | None) -> bool:
    return answer.headline and answer.group.get(BUDGET_PARAM) == (budget and int(budget))


def _packed_scores(query: QuerySample, budget: str | None) -> Scores:
    found = next((packed.answer_found for packed in query.packed if str(packed.budget) == budget), None)
    return {} if found is None else {"answer_in_context": float(found)}


def _metric_scores(questions: list[Scores], metric: str) -> dict[int, float]:
    if metric != "abstention_accuracy":
        return {place: scores[metric] for place, scores in enumerate(questions) if metric in scores}
    # Weighted, so that their plain mean is the mean of the two shares.
    answered = _metric_scores(questions, "answered")
    silent = {place: 1 - false for place, false in _metric_scores(questions, "false_retrieval_rate").items()}
    return {
        place: score * len(questions) / (2 * len(group))
        for group in (answered, silent)
        for place, score in group.items()
    }
