"""Which tables and charts a suite's report has. A table without rows, and a section without tables, stay out."""

from memcurve_analysis.charts import Topic, run_topics
from memcurve_analysis.results import Results, Series
from memcurve_analysis.tables import Section, filled
from memcurve_report.standing import standing_table
from memcurve_results.record import RunRecord
from memcurve_suites.agents.metrics import AGENTS
from memcurve_suites.agents.views import agent_sections, agent_topics, idle_table, leaks_between_agents
from memcurve_suites.auditability.views import AUDITABILITY, auditability_tables
from memcurve_suites.budget.views import BUDGET, budget_tables, budget_topics, budgets, ranking_table
from memcurve_suites.common.scenarios.failure_tables import failure_tables
from memcurve_suites.common.scenarios.views import cost_table, score_sections, score_topics
from memcurve_suites.common.views.answers import answer_tables, wrong_answer_table
from memcurve_suites.common.views.context import context_table, floor_table, longmemeval_table
from memcurve_suites.common.views.ledger import ledger_tables
from memcurve_suites.common.views.working_memory import ceiling_table, gate_tables, leaks
from memcurve_suites.durability.views import DURABILITY, durability_sections
from memcurve_suites.load.metrics import LOAD
from memcurve_suites.load.views import load_sections, load_topics, trial_tables
from memcurve_suites.scaling.cost_tables import offers_table, split_tables
from memcurve_suites.scaling.question_tables import class_tables, index_tables, losses_table, miss_tables


def alarms(results: Results) -> list[tuple[Series, str]]:
    """What must be read before any figure."""
    return [*leaks(results), *leaks_between_agents(results)]


def opening_sections(results: Results, record: RunRecord) -> list[Section]:
    """Those that come before the charts."""
    sections = filled("systems", "What the figures are of", [standing_table(results)])
    if results.suite == DURABILITY:
        sections += durability_sections(results)
    elif results.suite == AGENTS:
        sections += agent_sections(results)
    elif results.suite == LOAD:
        sections += load_sections(results)
    elif results.suite == AUDITABILITY:
        sections += filled(
            AUDITABILITY, "The auditability matrix", auditability_tables(results, record.samples("trial"))
        )
    elif results.scenarios:
        sections += score_sections(results)
    elif results.scaling and results.measured_stages:
        sections += filled("reader", "Answers", answer_tables(results, results.stages))
        sections += filled("gates", "The two gates", gate_tables(results))
        sections += filled(
            "offers", "What each system gives for its cost", [offers_table(results, record.samples("query"))]
        )
    return sections


def suite_topics(results: Results) -> list[Topic]:
    """The charts."""
    if results.suite == BUDGET:
        return list(budget_topics(results))
    if results.suite == AGENTS:
        return list(agent_topics(results))
    if results.suite == LOAD:
        return list(load_topics(results))
    return list(score_topics(results)) if results.scenarios else run_topics(results)


def closing_sections(results: Results, record: RunRecord | None = None) -> list[Section]:
    """Those that follow the charts. Without the record, those that quote samples stay out."""
    sections = []
    if results.scaling:
        sections = [*_losses(results), *_of_scaling(results), *_of_reading(results, record)]
    elif results.suite == BUDGET:
        sections = _of_budgets(results, record)
    elif results.suite == AGENTS:
        sections = [*_losses(results), *filled("idle", "The first query to an idle agent", [idle_table(results)])]
    elif results.suite == LOAD:
        sections = filled("trials", "The trials", trial_tables(results))
    elif results.scenarios:
        failures = failure_tables(results, record) if record else ()
        sections = [*filled("costs", "What it cost", [cost_table(results)]), *filled("failures", "Failures", failures)]
    return [*sections, *filled("ledger", "The ledger", ledger_tables(results))]


def _losses(results: Results) -> list[Section]:
    return filled("losses", "Recall, and what is gone", [losses_table(results)])


def _of_scaling(results: Results) -> list[Section]:
    return [
        *filled("context", "Context beside quality", [context_table(results), floor_table(results, results.stages)]),
        *filled("theory", "The ceiling for each state", [ceiling_table(results)]),
        *filled("splits", "Where the bytes are", split_tables(results)),
        *filled("indexes", "Approximate search", index_tables(results)),
        *filled("forensics", "Why questions were missed", miss_tables(results)),
        *filled("answers", "Which questions each system answers", class_tables(results)),
    ]


def _of_budgets(results: Results, record: RunRecord | None) -> list[Section]:
    stages = budgets(results, results.stages)
    return [
        *filled("budgets", "At each budget", [*budget_tables(results), floor_table(results, stages)]),
        *filled("reader", "Answers", answer_tables(results, stages)),
        *filled("ranking", "The frozen ranking", [ranking_table(results)]),
        *_of_reading(results, record),
    ]


def _of_reading(results: Results, record: RunRecord | None) -> list[Section]:
    wrong = [wrong_answer_table(results, record.samples("answer"))] if record else []
    return [
        *filled("longmemeval", "LongMemEval's own metrics", [longmemeval_table(results)]),
        *filled("wrong", "Some wrong answers", wrong),
    ]
