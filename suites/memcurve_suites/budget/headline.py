"""The budget suite's first screen: who does best when the evidence may take only so many tokens."""

from dataclasses import replace

from memcurve_analysis.formatting import format_count, listed
from memcurve_analysis.measurements import BUDGET_PARAM
from memcurve_analysis.results import Axis, Results, Stage
from memcurve_analysis.standings import Measure, Standings, telling_stage
from memcurve_analysis.verdict import Verdict
from memcurve_analysis.views import Headline, headline_of, no_headline
from memcurve_suites.common.views import measures

TOKENS = Axis("tokens", "Budget", "budget in tokens", "params", BUDGET_PARAM)

_FOUND = Measure(
    "Answer coverage",
    "answer_in_context",
    "The share of questions whose answer stands word for word in the results that fit the budget.",
    "an answer coverage of {}",
    better="higher",
)
_USED = Measure(
    "Tokens used",
    "context_tokens_p50",
    "The median size of those results.",
    "{} tokens a question",
    better="",
    noun="tokens",
)


def budgets(results: Results, stages: list[Stage]) -> list[Stage]:
    """Each of some stages, at each budget."""
    return [stage.along(TOKENS, budget) for stage in stages for budget in results.options["budget"]["budgets"]]


def headline(results: Results, stage: Stage | None = None, /) -> Headline:
    """At the smallest budget, where a system's order of results matters most."""
    if not (stage := stage or telling_stage(results, measures.recall(results.k))):
        return no_headline(results)
    every = budgets(results, [stage.whole])
    read = [at for at in every if results.has_rows(measures.ACCURACY.metric, at) and measures.has_real_reader(results)]
    score, others = (measures.ACCURACY, [_FOUND, _USED]) if read else (_FOUND, [_USED])
    axis = tuple(read or every)
    at = stage if stage.at else axis[0]
    where = f"at {stage.whole.label} and a {format_count(at.at or 0)}-token budget"
    unranked = measures.PLANTED * results.manifest.workload.planted
    standings = Standings(results, at, score, others, unranked=unranked, where=where)
    verdict = Verdict(standings)
    charts = (replace(one.chart, stages=axis) for one in (score, *others))
    finding = [verdict.lead(), verdict.cost(_USED), _with_more(standings, axis[-1])]
    return headline_of(standings, finding, charts, terms={"Budget": "The most tokens of results that a question gets."})


def _with_more(standings: Standings, largest: Stage) -> str:
    more, score = replace(standings, stage=largest), standings.score
    if largest == standings.stage or not (shown := [one for one in standings.subjects[:2] if one in more.scores]):
        return ""
    if all(more.scores[one].value == standings.of(score, one).value for one in shown):
        names = listed((one.name for one in shown), "or")
        return f"A budget of {format_count(largest.at or 0)} tokens adds nothing for {names}."
    first, *second = (score.words(more.scores[one]) for one in shown)
    said = f"With {format_count(largest.at or 0)} tokens, {shown[0].name} reaches {first}"
    return said + "".join(f" and {shown[1].name} {words}" for words in second) + "."
