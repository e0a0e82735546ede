"""A few of the reader's wrong answers, to be read."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from memcurve_analysis.measurements import BUDGET_PARAM
from memcurve_analysis.quoting import clip, in_turn
from memcurve_analysis.reading.figures import question_scores
from memcurve_analysis.reading.samples import AnswerSample
from memcurve_analysis.results import Results, Series, series_order
from memcurve_analysis.samples import Sample
from memcurve_analysis.tables import Table, TableCell
from memcurve_report.models import reader_words
from memcurve_results.privacy import text_was_left_out

_FOR_EACH_SYSTEM = 4
_NO_ANSWER = {"abstained": "abstained", "malformed": "malformed reply", "not_retrieved": "the query failed"}


class _Wrong(NamedTuple):
    series: Series
    answer: AnswerSample
    blame: str


def wrong_answer_table(results: Results, answers: Iterable[tuple[int, Sample]]) -> Table:
    """Without rows under `no_text`, which leaves nothing to read."""
    wrong = () if text_was_left_out(results.manifest) else _wrong(results, answers)
    chosen, total = in_turn(wrong, lambda one: (one.series, one.blame), _FOR_EACH_SYSTEM * len(results.series))
    lead = (
        f"{len(chosen):,} of {total:,}: the first of each system and cause, so their mix says nothing of how often "
        f"each occurs. answers.jsonl has all. {reader_words(results.manifest)}"
    )
    columns = ["Question", "Gold", "The reader's answer", "Put down to"]
    table = Table("wrong_answers", "Some wrong answers", lead, columns, prose=True, quotes=True)
    stages = {stage.per_agent: stage for stage in results.stages}
    for series, answer, blame in sorted(chosen, key=lambda one: (series_order(one.series), one.blame)):
        stage, budget = stages[answer.stage], answer.group.get(BUDGET_PARAM)
        place = answer.question_class, len(stages) > 1 and stage.label, budget and replace(stage, budget=budget).label
        gold = TableCell(clip("; ".join(answer.answer_parts), 200))
        table.add(
            series,
            TableCell(clip(answer.question, 300), ", ".join(str(part) for part in place if part)),
            gold if answer.answerable else TableCell("none: it should abstain", tone="quiet"),
            _given(answer),
            TableCell(blame, _facts(answer)),
        )
    return table


def _wrong(results: Results, answers: Iterable[tuple[int, Sample]]) -> Iterator[_Wrong]:
    series = {cell.number: results.series_of(cell) for cell in results.manifest.cells if cell.repeat == 1}
    measured = {stage.per_agent for stage in results.stages}
    for number, answer in answers:
        if number in series and isinstance(answer, AnswerSample) and answer.headline and answer.stage in measured:
            # LoCoMo's own score has no bearing on right or wrong.
            scores = question_scores(answer, locomo=False)
            if not scores.get("answer_accuracy", True):
                blames = (name for name in ("retrieval", "reading") if scores.get(f"wrong_by_{name}_rate"))
                yield _Wrong(series[number], answer, next(blames, "cannot tell"))


def _given(answer: AnswerSample) -> TableCell:
    if answer.outcome == "answered":
        return TableCell(clip(answer.answer, 200))
    raw = answer.replies[-1] if answer.outcome == "malformed" and answer.replies else ""
    return TableCell(_NO_ANSWER[answer.outcome], clip(raw, 200), "quiet")


def _facts(answer: AnswerSample) -> str:
    if answer.facts_in_prompt is None:
        return "its hits name no events"
    return f"{answer.facts_in_prompt} of {answer.facts} gold facts in the prompt" if answer.facts else ""
