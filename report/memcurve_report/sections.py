"""Which tables and charts a suite's report has. A sheet without rows, and a section without sheets, stay out."""

from memcurve_analysis.charts import Topic, run_topics
from memcurve_analysis.results import RunView, Series
from memcurve_analysis.tables import Section, filled
from memcurve_report.standing import standing_sheet
from memcurve_report.working_memory import ceiling_sheet, gate_sheets, leaks
from memcurve_results.record import RunRecord
from memcurve_suites.agents.metrics import AGENTS
from memcurve_suites.agents.views import agent_sections, agent_topics, idle_sheet, leaks_between_agents
from memcurve_suites.auditability.views import AUDITABILITY, auditability_sheets
from memcurve_suites.budget.views import BUDGET, budget_sheets, budget_topics, budgets, ranking_sheet
from memcurve_suites.common.scenarios.failure_tables import failure_sheets
from memcurve_suites.common.scenarios.views import cost_sheet, score_sections, score_topics
from memcurve_suites.common.views.answers import answer_sheets
from memcurve_suites.common.views.context import context_sheet, floor_sheet, longmemeval_sheet
from memcurve_suites.common.views.ledger import ledger_sheets
from memcurve_suites.common.views.wrong_answers import wrong_answer_sheet
from memcurve_suites.durability.views import DURABILITY, durability_sections
from memcurve_suites.load.metrics import LOAD
from memcurve_suites.load.views import load_sections, load_topics, trial_sheets
from memcurve_suites.scaling.classes import class_sheets
from memcurve_suites.scaling.forensics import index_sheets, losses_sheet, miss_sheets
from memcurve_suites.scaling.offers import offers_sheet
from memcurve_suites.scaling.splits import split_sheets


def alarms(view: RunView) -> list[tuple[Series, str]]:
    """What must be read before any figure."""
    return [*leaks(view), *leaks_between_agents(view)]


def opening_sections(view: RunView, record: RunRecord) -> list[Section]:
    """Those that come before the charts."""
    sections = filled("systems", "What the figures are of", [standing_sheet(view)])
    if view.suite == DURABILITY:
        sections += durability_sections(view)
    elif view.suite == AGENTS:
        sections += agent_sections(view)
    elif view.suite == LOAD:
        sections += load_sections(view)
    elif view.suite == AUDITABILITY:
        sections += filled(AUDITABILITY, "The auditability matrix", auditability_sheets(view, record.samples("trial")))
    elif view.scenarios:
        sections += score_sections(view)
    elif view.scaling and view.measured_stages:
        sections += filled("reader", "Answers", answer_sheets(view, view.stages))
        sections += filled("gates", "The two gates", gate_sheets(view))
        sections += filled(
            "offers", "What each system gives for its cost", [offers_sheet(view, record.samples("query"))]
        )
    return sections


def suite_topics(view: RunView) -> list[Topic]:
    """The charts."""
    if view.suite == BUDGET:
        return list(budget_topics(view))
    if view.suite == AGENTS:
        return list(agent_topics(view))
    if view.suite == LOAD:
        return list(load_topics(view))
    return list(score_topics(view)) if view.scenarios else run_topics(view)


def closing_sections(view: RunView, record: RunRecord | None = None) -> list[Section]:
    """Those that follow the charts. Without the record, those that quote samples stay out."""
    sections = []
    if view.scaling:
        sections = [*_losses(view), *_of_scaling(view), *_of_reading(view, record)]
    elif view.suite == BUDGET:
        sections = _of_budgets(view, record)
    elif view.suite == AGENTS:
        sections = [*_losses(view), *filled("idle", "The first query to an idle agent", [idle_sheet(view)])]
    elif view.suite == LOAD:
        sections = filled("trials", "The trials", trial_sheets(view))
    elif view.scenarios:
        failures = failure_sheets(view, record) if record else ()
        sections = [*filled("costs", "What it cost", [cost_sheet(view)]), *filled("failures", "Failures", failures)]
    return [*sections, *filled("ledger", "The ledger", ledger_sheets(view))]


def _losses(view: RunView) -> list[Section]:
    return filled("losses", "Recall, and what is gone", [losses_sheet(view)])


def _of_scaling(view: RunView) -> list[Section]:
    return [
        *filled("context", "Context beside quality", [context_sheet(view), floor_sheet(view, view.stages)]),
        *filled("theory", "The ceiling for each state", [ceiling_sheet(view)]),
        *filled("splits", "Where the bytes are", split_sheets(view)),
        *filled("indexes", "Approximate search", index_sheets(view)),
        *filled("forensics", "Why questions were missed", miss_sheets(view)),
        *filled("answers", "Which questions each system answers", class_sheets(view)),
    ]


def _of_budgets(view: RunView, record: RunRecord | None) -> list[Section]:
    stages = budgets(view, view.stages)
    return [
        *filled("budgets", "At each budget", [*budget_sheets(view), floor_sheet(view, stages)]),
        *filled("reader", "Answers", answer_sheets(view, stages)),
        *filled("ranking", "The frozen ranking", [ranking_sheet(view)]),
        *_of_reading(view, record),
    ]


def _of_reading(view: RunView, record: RunRecord | None) -> list[Section]:
    wrong = [wrong_answer_sheet(view, record.samples("answer"))] if record else []
    return [
        *filled("longmemeval", "LongMemEval's own metrics", [longmemeval_sheet(view)]),
        *filled("wrong", "Some wrong answers", wrong),
    ]
