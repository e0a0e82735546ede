"""A comparison as a part of the live page."""

from itertools import groupby

from jinja2 import Environment, PackageLoader, StrictUndefined

from memcurve_analysis.comparison import Comparison
from memcurve_analysis.formatting import format_count
from memcurve_report.comparisons import ComparisonSet, figures_table, main_changes

TEMPLATES = Environment(loader=PackageLoader("memcurve.server", "pages"), autoescape=True, undefined=StrictUndefined)


def render_comparison(compared: ComparisonSet) -> str:
    pairs = [{"a": one.a, "b": one.b, "stages": _stages(one)} for one in compared.comparisons]
    return TEMPLATES.get_template("comparison.html").render(pairs=pairs, compared=compared)


def _stages(comparison: Comparison) -> list[dict[str, object]]:
    """The largest first, each with a table of its main figures, quality before cost, and its other changes."""
    main = {change.name for change in main_changes(comparison)}
    stages: list[dict[str, object]] = []
    for stage, of_stage in groupby(comparison.changes, lambda change: change.stage):
        changes = sorted(of_stage, key=lambda change: not change.metric.of_questions)
        shown = [change for change in changes if change.name in main]
        others = [change for change in changes if change.name not in main and change.verdict in ("better", "worse")]
        table = figures_table(comparison, shown)
        stages.insert(0, {"size": format_count(stage), "changes": shown, "table": table, "others": others})
    return stages
