"""The nine questions and the frontier, and which runs answer each."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from memcurve_analysis.catalogue import SCALING
from memcurve_analysis.findings.groups import Group, Run, like_groups
from memcurve_analysis.findings.model import Answer, Finding, Findings
from memcurve_analysis.gates import RETAINED
from memcurve_analysis.manifest import Manifest
from memcurve_analysis.measurements import Measurement
from memcurve_report.findings.refusals import command, why_not
from memcurve_report.styles import assign_styles
from memcurve_suites.agents.findings import DISK_PER_AGENT, agent_finding, lengths
from memcurve_suites.agents.metrics import AGENTS
from memcurve_suites.scaling.findings import growth
from memcurve_suites.scaling.findings.capabilities import capability_finding
from memcurve_suites.scaling.findings.frontier import COSTS, frontier_finding
from memcurve_suites.scaling.findings.growth import CONTEXT, context_finding, recall_finding

_RECALL, _CONTEXT = "recall@k", CONTEXT.metric
_ONE_SIZE = "It takes figures at two sizes or more, each of more than k events."
_Finder = Callable[[str, Group], Finding | None]
"""From the name of its plots and tables."""


def answer_questions(measured: Iterable[tuple[Manifest, Sequence[Measurement]]]) -> Findings:
    """From runs of any suites. Their order makes no difference."""
    runs = sorted((Run(manifest, rows) for manifest, rows in measured), key=lambda run: run.manifest.run)
    # Disk and recall do not depend on the machine, and what storing costs does not depend on the questions.
    stored, timed, asked, both = (
        like_groups(runs, SCALING, asked=asked, timed=timed) for asked in (False, True) for timed in (False, True)
    )
    crowds = like_groups(runs, AGENTS, asked=True, timed=True)

    def answer(name: str, question: str, metric: str, find: _Finder, alike: Sequence[Group]) -> Answer:
        return _answer(name, question, _findings(name, ((find, group) for group in alike)), runs, SCALING, metric)

    def grows(name: str, question: str, cost: growth.Cost, alike: Sequence[Group]) -> Answer:
        return answer(name, question, cost.metric, partial(growth.growth_finding, cost), alike)

    agents = _findings("agent", ((partial(agent_finding, each), one) for one in crowds for each in lengths(one)))
    answers = [
        grows("storage", "How does persistent storage grow with history?", growth.DISK, stored),
        grows("ram", "How does resident memory grow?", growth.RAM, timed),
        answer("state", "How does the state kept for each agent grow?", RETAINED, growth.state_finding, stored),
        grows("retrieve", "Does retrieval latency change with history length?", growth.RETRIEVE, both),
        grows("write", "Does write latency change with history length?", growth.WRITE, timed),
        answer("recall", "Does retrieval quality fall as history grows?", _RECALL, recall_finding, asked),
        answer("context", "How much context must each system send to the reader?", _CONTEXT, context_finding, asked),
        _answer("agent", "What does one more independent agent cost?", agents, runs, AGENTS, DISK_PER_AGENT),
        answer("capabilities", "Which capabilities are had in exchange for those costs?", _RECALL,
               partial(capability_finding, runs), _with_other_systems(both)),
    ]  # fmt: skip
    styles = assign_styles(series for run in runs for series in run.series)
    return Findings(answers, _frontier(runs, asked, both), styles)


def _answer(name: str, question: str, found: list[Finding], runs: Sequence[Run], suite: str, metric: str) -> Answer:
    if found:
        return Answer(name, question, found)
    return Answer(name, question, why_not=why_not(runs, suite, metric, _ONE_SIZE), command=command(runs, suite))


def _with_other_systems(alike: Sequence[Group]) -> list[Group]:
    """A further workload of the same systems is a column of the first's table, and no answer of its own."""
    kept: list[Group] = []
    for group in alike:
        if {one.series for one in group.ranked} - {one.series for known in kept for one in known.ranked}:
            kept.append(group)
    return kept


def _findings(name: str, tasks: Iterable[tuple[_Finder, Group]]) -> list[Finding]:
    findings: list[Finding] = []
    for find, group in tasks:
        # A letter, since the panels of one plot are numbered.
        if finding := find(f"{name}_{_letters(len(findings))}" if findings else name, group):
            findings.append(finding)
    return findings


def _letters(number: int) -> str:
    return (_letters(number // 26) if number >= 26 else "") + chr(ord("a") + number % 26)


def _frontier(runs: Sequence[Run], asked: Sequence[Group], timed: Sequence[Group]) -> Answer:
    name, words = "frontier", "The frontier: what recall costs"
    findings = []
    for key, cost in COSTS.items():
        find = partial(frontier_finding, cost)
        findings += _findings(f"{name}_{key}", ((find, group) for group in (asked if key == "disk" else timed)))
    if findings:
        return Answer(name, words, findings)
    reason = why_not(runs, SCALING, _RECALL, "It takes two systems, measured alike, that find more than chance.")
    return Answer(name, words, why_not=reason, command=command(runs, SCALING, 1 + any(run.scaling for run in runs)))
