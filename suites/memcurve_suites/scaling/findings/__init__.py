"""The questions that runs of this suite answer: all of the nine but that on agents, and the frontier."""

from collections.abc import Callable, Sequence
from functools import partial

from memcurve_analysis.findings.groups import Group, like_groups
from memcurve_analysis.findings.model import Answer, Finding, command, findings_of, why_not
from memcurve_analysis.gates import RETAINED
from memcurve_analysis.results import Results
from memcurve_suites.scaling.findings import growth
from memcurve_suites.scaling.findings.capabilities import capability_finding
from memcurve_suites.scaling.findings.frontier import COSTS, frontier_finding

_SUITE, _FLAGS = "scaling", "--stages 1k,10k,100k --repeats 3"
_RECALL, _CONTEXT = "recall@k", growth.CONTEXT
_FRONTIER = "frontier", "The frontier: what recall costs"
_Finder = Callable[[str, Group], Finding | None]


def answers(runs: Sequence[Results]) -> list[Answer]:
    own = [run for run in runs if run.suite == _SUITE]
    # Disk and recall do not depend on the machine, and what storing costs does not depend on the questions.
    stored, timed, queried = (
        like_groups(own, asked=asked, timed=timed) for asked, timed in ((False, False), (False, True), (True, True))
    )
    ranking = [run for run in runs if not run.manifest.workload.planted]
    scored = [run for run in ranking if run.suite == _SUITE]
    asked, both = (like_groups(scored, asked=True, timed=timed) for timed in (False, True))
    paired = like_groups(scored, asked=True, timed=False, panel=True)

    def answer(number: int, name: str, question: str, metric: str, find: _Finder, alike: Sequence[Group]) -> Answer:
        if found := findings_of(name, find, alike):
            return Answer(number, name, question, found)
        if own and not scored and metric in (_RECALL, _CONTEXT):
            return _on_planted_facts(number, name, question, runs)
        of = scored if metric in (_RECALL, _CONTEXT) else own
        return Answer(number, name, question, why_not=why_not(of, _SUITE, metric), command=command(runs, _FLAGS))

    def grows(number: int, name: str, question: str, metric: str, subject: str, alike: Sequence[Group]) -> Answer:
        return answer(number, name, question, metric, partial(growth.growth_finding, metric, subject), alike)

    return [
        grows(1, "storage", "How does persistent storage grow with history?", "disk_bytes", "disk", stored),
        answer(2, "ram", "How does resident memory grow?", "ram_idle_bytes", growth.ram_finding, timed),
        answer(3, "state", "How does the state kept for each agent grow?", RETAINED, growth.state_finding, stored),
        grows(4, "retrieve", "Does retrieval latency change with history length?", "retrieve_ms_p50", "query time",
              queried),
        grows(5, "write", "Does write latency change with history length?", "write_ms_p50", "write time", timed),
        answer(6, "recall", "Does retrieval quality fall as history grows?", _RECALL, growth.recall_finding, paired),
        answer(7, "context", "How much context must each system send to the reader?", _CONTEXT,
               growth.context_finding, asked),
        answer(9, "capabilities", "Which capabilities are had in exchange for those costs?", _RECALL,
               partial(capability_finding, ranking), _with_other_systems(both)),
        _frontier(runs, scored, asked, both) if scored or not own else _on_planted_facts(None, *_FRONTIER, runs),
    ]  # fmt: skip


def _on_planted_facts(number: int | None, name: str, question: str, runs: Sequence[Results]) -> Answer:
    mixed = command(runs, "--workload FILE --mix DATA_SET")
    return Answer(number, name, question, why_not="Planted facts rank no systems.", command=mixed)


def _with_other_systems(alike: Sequence[Group]) -> list[Group]:
    """A further workload of the same systems is a column of the first's table, and no answer of its own."""
    kept: list[Group] = []
    for group in alike:
        if {one.series for one in group.ranked} - {one.series for known in kept for one in known.ranked}:
            kept.append(group)
    return kept


def _frontier(
    runs: Sequence[Results], own: Sequence[Results], asked: Sequence[Group], timed: Sequence[Group]
) -> Answer:
    name, words = _FRONTIER
    findings = []
    for key in COSTS:
        findings += findings_of(f"{name}_{key}", partial(frontier_finding, key), asked if key == "disk" else timed)
    if findings:
        return Answer(None, name, words, findings)
    reason = why_not(own, _SUITE, _RECALL, "It takes two systems, measured alike, that find more than chance.")
    return Answer(None, name, words, why_not=reason, command=command(runs, _FLAGS, 1 + bool(own)))
