"""What the reader made of each system's hits, and what the judge made of its answers."""

from collections.abc import Iterator, Sequence
from typing import get_args

from memcurve_analysis.grids import Column, columns_by, columns_of, fill
from memcurve_analysis.measurements import join_pairs
from memcurve_analysis.reading.samples import Decoy
from memcurve_analysis.results import Results, Stage
from memcurve_analysis.tables import Table
from memcurve_report.models import FALSE_ACCEPTS, JUDGED

_QUALITY = {
    "answer_accuracy": "Accuracy",
    "wrong_by_retrieval_rate": "Wrong by retrieval",
    "wrong_by_reading_rate": "Wrong by reading",
    "exact_match": "Exact match",
    "token_f1": "Token F1",
    "locomo_score": "LoCoMo's score",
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


def answer_tables(results: Results, stages: Sequence[Stage]) -> Iterator[Table]:
    """The stages may be budgets."""
    lead = (
        "One model answers from each system's evidence. A wrong answer is put down to retrieval if a gold fact was not "
        "in the prompt, and otherwise to reading; both are shares of questions, not of wrong answers. Ranges are 95% "
        "intervals over questions."
    )
    yield fill(results, Table("answer_quality", "Answer quality", lead, []), columns_of(_QUALITY), stages)
    yield _judge(results, stages)
    lead = "Darker is higher. A class that the workload sets apart is not in the overall figure."
    for metric in ("answer_accuracy", "locomo_score"):
        table = Table(f"{metric}_by_class", f"{_QUALITY[metric]} by class", lead, [], folded=True)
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
        Column("Judge accuracy", JUDGED),
        Column("False accepts", FALSE_ACCEPTS),
        *(Column(f"Of {decoy} answers", FALSE_ACCEPTS, join_pairs({"decoy": decoy})) for decoy in get_args(Decoy)),
    ]
    return fill(results, Table("judge", "By the judge", lead, []), columns, stages)
