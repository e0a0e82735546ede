"""The table of a run's answers."""

from rich import box
from rich.table import Table

from memcurve.cli.figure_text import figure_text, legend_of_marks
from memcurve.running.run import RunResult
from memcurve.terminal import printable
from memcurve_analysis.formatting import series_label
from memcurve_analysis.measurements import ALL, Measurement

_COLUMNS = {
    "answer_accuracy": "answer\naccuracy",
    "token_f1": "token\nF1",
    "locomo_score": "LoCoMo\nscore",
    "wrong_by_retrieval_rate": "wrong by\nretrieval",
    "wrong_by_reading_rate": "wrong by\nreading",
    "judge_accuracy": "judge\naccepts",
    "judge_false_accept_rate": "and of\ndecoys",
    "prompt_tokens_p50": "prompt\np50",
}


def answers_table(result: RunResult) -> Table | None:
    """None if nothing was read."""
    repeat = None if result.manifest.plan["repeats"] > 1 else 1
    rows = {
        (row.system, row.params, row.stage, row.metric): row
        for row in result.measurements
        if row.slice == ALL and row.repeat == repeat and row.metric in _COLUMNS
    }
    passes = [row for row in rows.values() if row.metric == "token_f1"]
    if not passes:
        return None
    columns = [metric for metric in _COLUMNS if any(key[-1] == metric for key in rows)]
    models = (f"{role}: {model.name}" for role, model in result.manifest.chat_models.items() if role != "chat")
    caption = "\n".join([printable("; ".join(models)), *legend_of_marks(rows.values())])
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, caption=caption)
    table.add_column("system", overflow="fold")
    for heading in ("events", *map(_COLUMNS.get, columns), "n"):
        table.add_column(heading or "", justify="right", no_wrap=True)
    for one in passes:
        figures = (_text(rows.get((one.system, one.params, one.stage, metric))) for metric in columns)
        table.add_row(printable(series_label(one.system, one.params)), f"{one.events:,}", *figures, f"{one.n or ''}")
    return table


def _text(row: Measurement | None) -> str:
    if row is None or row.outcome == "not_measurable":
        return "-"
    return row.outcome if row.value is None else figure_text(row)
