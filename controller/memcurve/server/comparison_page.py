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
    """The largest first, each with its main figures and any other that is better or worse."""
    main = {change.name for change in main_changes(comparison)}
    shown = [change for change in comparison.changes if change.name in main or change.verdict in ("better", "worse")]
    stages: list[dict[str, object]] = []
    for stage, of_stage in groupby(shown, lambda change: change.stage):
        changes = list(of_stage)
        stages.insert(0, {"size": format_count(stage), "changes": changes, "table": figures_table(comparison, changes)})
    return stages
