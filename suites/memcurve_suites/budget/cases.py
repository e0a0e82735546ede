"""Each question of a budget run, scored at each budget."""

from dataclasses import replace
from functools import partial

from memcurve_analysis.authors import authors_of
from memcurve_analysis.cases import Basis, Cases, Verdict
from memcurve_analysis.formatting import format_count
from memcurve_analysis.measurements import BUDGET_PARAM
from memcurve_analysis.results import Results
from memcurve_suites.budget.headline import TOKENS
from memcurve_suites.common.views.measures import has_real_reader
from memcurve_suites.common.views.questions import ACCURACY, COVERAGE, Asked, Judges, accuracy, covered, question_cases


def budget_cases(results: Results) -> Cases:
    budgets, authors = results.options["budget"]["budgets"], authors_of(results.manifest.workload.kind)
    found: Judges = {_at(COVERAGE, budget): partial(_covered, place) for place, budget in enumerate(budgets)}
    read: Judges = {_at(ACCURACY, budget): partial(accuracy, authors, {BUDGET_PARAM: budget}) for budget in budgets}
    return question_cases(results, read | found if has_real_reader(results) else found | read)


def _at(basis: Basis, budget: int) -> Basis:
    return replace(basis, title=f"{basis.title}, {format_count(budget)} tokens", along=(TOKENS, budget))


def _covered(place: int, asked: Asked) -> Verdict | None:
    return covered(asked.query, asked.query.packed[place].answer_found) if asked.query.packed else None
