"""What the reader made of each system's hits, what the judge made of its answers, and some that were wrong."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, get_args

from memcurve_analysis.authors import answer_score_titles, authors_of, judged_score_titles
from memcurve_analysis.charts import Chart, Topic, chart_stages
from memcurve_analysis.chat_models import FALSE_ACCEPTS, JUDGED, false_accepts, reader_words
from memcurve_analysis.formatting import clip, format_count, in_turn
from memcurve_analysis.measurements import BUDGET_PARAM, join_pairs
from memcurve_analysis.reading.figures import question_scores
from memcurve_analysis.reading.samples import AnswerSample, Decoy
from memcurve_analysis.results import Results, Series, Stage, series_order
from memcurve_analysis.tables import Column, Table, TableCell, columns_by, columns_of, fill

_QUALITY = {
    "answer_accuracy": "Accuracy",
    "wrong_by_retrieval_rate": "Wrong by retrieval",
    "wrong_by_reading_rate": "Wrong by reading",
    "exact_match": "Exact match",
    "token_f1": "Token F1",
    **{name: f"{title}'s score" for name, title in answer_score_titles().items()},
}
_BY_RUBRIC = {
    "rubric_score": "Rubric score (halves kept)",
    **{name: f"{title} score (its code's rule)" for name, title in judged_score_titles().items()},
}
_CONDUCT = {
    "answer_abstention_accuracy": "Abstention accuracy",
    "unsupported_answer_rate": "Answers without evidence",
    "citation_correctness": "Correct citations",
    "malformed_reply_rate": "Malformed replies",
}
_COSTS = {
    "prompt_tokens_p50": "Prompt tokens, p50",
    "prompt_tokens_p95": "p95",
    "prompt_tokens_p99": "p99",
    "tokens_per_correct_answer": "Tokens per correct answer",
    "reader_ms_p50": "Time, p50",
    "vram_reader_peak_bytes": "Peak VRAM",
}


_FOR_EACH_SYSTEM = 4
_NO_ANSWER = {"abstained": "abstained", "malformed": "malformed reply", "not_retrieved": "the query failed"}
_BRIEF = {
    "answer_accuracy": "answer accuracy",
    "token_f1": "token F1",
    **{name: f"{title} score" for name, title in answer_score_titles().items()},
    "wrong_by_retrieval_rate": "wrong by retrieval",
    "wrong_by_reading_rate": "wrong by reading",
    "rubric_score": "rubric, halves kept",
    **{name: f"by {title}'s code" for name, title in judged_score_titles().items()},
    JUDGED: "judge accepts",
    FALSE_ACCEPTS: "and of decoys",
    "prompt_tokens_p50": "prompt p50",
}

ACCURACY = Chart("answer_accuracy", "Answer accuracy", "The reader's answers that hold the gold, or rightly abstain.")
BLAME = (
    Chart("wrong_by_retrieval_rate", "Wrong by retrieval", "Wrong, and a gold fact was not in the prompt."),
    Chart("wrong_by_reading_rate", "Wrong by reading", "Wrong, though the prompt lacked nothing."),
)
JUDGE = Topic(
    "judge",
    "The judge",
    "A second model grades the answers. It is also given wrong ones that the lab made up, to see how many it accepts.",
    (
        Chart("rubric_score", _BY_RUBRIC["rubric_score"], "The mean of the judge's 0, 0.5 or 1 for each point."),
        Chart(JUDGED, "Judge accuracy", "Answers that the judge accepts."),
        Chart("judge_false_accept_rate", "Judge's false accepts", "Wrong answers that the same judge accepts."),
    ),
    optional=True,
)


def qualified(results: Results, chart: Chart) -> Chart:
    """A judge's score takes its false-accept rates along, wherever its chart goes."""
    if chart.metric not in (JUDGED, *_BY_RUBRIC):
        return chart
    return replace(chart, caption=f"{chart.caption} {false_accepts(results, chart_stages(results, chart))}")


def answer_summary(results: Results, stages: Sequence[Stage]) -> Table:
    """Without rows if nothing was read."""
    metrics = [metric for metric in _BRIEF if any(results.has_rows(metric, stage) for stage in stages)]
    if by_rubric := "rubric_score" in metrics:
        # No match of words can score such answers.
        metrics = [metric for metric in metrics[metrics.index("rubric_score") :] if metric != JUDGED]
    titles = _BRIEF | {FALSE_ACCEPTS: "decoys accepted"} if by_rubric else _BRIEF
    models = "; ".join(
        f"{role}: {model.name}" for role, model in results.manifest.chat_models.items() if role != "chat"
    )
    table = Table("answers", "", f"{models}." if models else "", ["events", *(titles[name] for name in metrics), "n"])
    for series in results.series:
        for stage in stages:
            if row := results.reading("rubric_score" if by_rubric else "token_f1", series, stage).row:
                cells = (table.brief(results.reading(metric, series, stage)) for metric in metrics)
                named = replace(series, aside=f", {stage.label}") if stage.at else series
                table.add(named, TableCell(f"{row.events:,}"), *cells, TableCell(f"{row.n or ''}"))
    return table


def answer_tables(results: Results, stages: Sequence[Stage]) -> Iterator[Table]:
    """The stages may be budgets."""
    lead = (
        "One model answers from each system's evidence. A wrong answer is put down to retrieval if a gold fact was not "
        "in the prompt, and otherwise to reading; both are shares of questions, not of wrong answers. Ranges are 95% "
        "intervals over questions."
    )
    yield fill(results, Table("answer_quality", "Answer quality", lead, []), columns_of(_QUALITY), stages)
    yield _judge(results, stages)
    for metric in ("answer_accuracy", *answer_score_titles(), *_BY_RUBRIC):
        apart = "" if metric in _BY_RUBRIC else " A class that the workload sets apart is not in the overall figure."
        lead = f"Darker is higher.{apart}"
        table = Table(f"{metric}_by_class", f"{(_QUALITY | _BY_RUBRIC)[metric]} by class", lead, [], folded=True)
        yield fill(results, table, columns_by(results, metric, "class", stages), stages)
    lead = "Abstention is over all questions. Evidence and citations are over the answers that were given."
    table = Table("answer_conduct", "Abstention, citations and format", lead, [], folded=True)
    yield fill(results, table, columns_of(_CONDUCT), stages)
    lead = "The whole prompt by the reader's own tokenizer, over all attempts at a question."
    yield fill(results, Table("answer_costs", "What reading took", lead, [], folded=True), columns_of(_COSTS), stages)


def _judge(results: Results, stages: Sequence[Stage]) -> Table:
    lead = (
        "The judge was also given wrong answers that the lab made up. The more of those it accepts, the less its score "
        "means."
    )
    columns = [
        *columns_of(_BY_RUBRIC),
        Column("Judge accuracy", JUDGED),
        Column("False accepts", FALSE_ACCEPTS),
        *(Column(f"Of {decoy} answers", FALSE_ACCEPTS, join_pairs({"decoy": decoy})) for decoy in get_args(Decoy)),
    ]
    return fill(results, Table("judge", "By the judge", lead, []), columns, stages)


class _Wrong(NamedTuple):
    series: Series
    answer: AnswerSample
    blame: str


def wrong_answer_table(results: Results) -> Table:
    """Without rows under `no_text`, which leaves nothing to read."""
    wrong = () if results.manifest.text_left_out else _wrong(results)
    chosen, total = in_turn(wrong, lambda one: (one.series, one.blame), _FOR_EACH_SYSTEM * len(results.series))
    lead = (
        f"{len(chosen):,} of {total:,}: the first of each system and cause, so their mix says nothing of how often "
        f"each occurs. answers.jsonl has all. {reader_words(results.manifest)}"
    )
    columns = ["Question", "Gold", "The reader's answer", "Put down to"]
    table = Table("wrong_answers", "Some wrong answers", lead, columns, prose=True, picture=False)
    stages = {stage.per_agent: stage for stage in results.stages}
    for series, answer, blame in sorted(chosen, key=lambda one: (series_order(one.series), one.blame)):
        stage, budget = stages[answer.stage], answer.group.get(BUDGET_PARAM)
        place = answer.question_class, len(stages) > 1 and stage.label, budget and f"{format_count(budget)} tokens"
        gold = TableCell(clip("; ".join(answer.answer_parts), 200))
        table.add(
            series,
            TableCell(clip(answer.question, 300), ", ".join(str(part) for part in place if part)),
            gold if answer.answerable else TableCell("none: it should abstain", tone="quiet"),
            _given(answer),
            TableCell(blame, _facts(answer)),
        )
    return table


def _wrong(results: Results) -> Iterator[_Wrong]:
    series = {cell.number: results.series_of(cell) for cell in results.manifest.cells if cell.repeat == 1}
    measured = {stage.per_agent for stage in results.stages}
    for number, answer in results.samples("answer"):
        if number in series and isinstance(answer, AnswerSample) and answer.headline and answer.stage in measured:
            scores = question_scores(answer, authors_of(results.manifest.workload.kind))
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
