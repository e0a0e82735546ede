import pytest

from memcurve.plans.candidates import resolve_candidates
from memcurve.plans.source import PlanSource
from study.layout import Study
from study.measuring.keeping import PLACE
from study.pages.building import build_pages, drifted
from tests.lab import ROOT

STUDY = Study(ROOT)


@pytest.fixture(scope="module")
def plans():
    sources = {part.name: PlanSource(part.plan, {}) for part in STUDY.parts}
    return {name: (plan := source.plan(), resolve_candidates(plan, source.place)) for name, source in sources.items()}


def test_the_committed_pages_are_those_that_the_measurements_give():
    assert not [str(path) for path in drifted(STUDY, build_pages(STUDY))], "Run: make study-pages"


def test_nothing_kept_tells_where_it_was_measured():
    lines = {line for path in ROOT.glob("study/parts/*/m*") for line in path.read_text().splitlines() if "/" in line}
    assert not [line for line in lines if PLACE.search(line)]


def test_every_plan_has_only_real_systems_and_a_time_budget(plans):
    for name, (plan, candidates) in plans.items():
        assert plan.budget.time_s, name
        assert all(one.entry.control or one.verified == "real" for one in candidates), name


def test_a_plan_on_a_data_set_leaves_its_text_out(plans):
    on_data = [plan for plan, _ in plans.values() if plan.workload != "synthetic"]
    assert on_data and all(plan.no_text for plan in on_data)


def test_the_scaling_parts_give_every_system_the_same_events_and_questions(plans):
    scaling = [plan for plan, _ in plans.values() if plan.suite == "scaling" and plan.workload == "synthetic"]
    protocols = {
        (plan.seed, plan.k, plan.queries, *plan.stages, plan.options.warmups, plan.options.single_writes)
        for plan in scaling
    }
    assert len(scaling) > 1 and len(protocols) == 1 and scaling[0].queries >= 100
