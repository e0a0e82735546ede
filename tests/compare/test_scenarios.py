"""Comparing and gating the scores of scenarios, which are given by category."""

import pytest

from memcurve_analysis.comparison import compare
from memcurve_analysis.comparison.gate import parse_rules
from memcurve_analysis.comparison.sides import ComparisonError
from memcurve_analysis.samples import StageSample
from memcurve_report.comparisons import ComparisonSet, render_markdown
from tests.compare.sides import side_of
from tests.report.suite_runs import run_of, scenario


def played(*deletion, isolation="passed", outcome="ok"):
    verdicts = [("isolation", isolation), *(("deletion", verdict) for verdict in deletion)]
    samples = [one for number, pair in enumerate(verdicts, 1) for one in scenario(0, number, *pair)]
    return [*samples, StageSample(stage=0, agents=1, events=0, outcome=outcome)]


def compared(a, b, *rules):
    run = run_of("safety", {("a", 1): a, ("b", 1): b}, kind="scenarios")
    return compare(side_of(run, 0), side_of(run, 1), parse_rules(rules, 10, "safety"))


def results(a, b, *rules):
    return {check.rule.text: check.result for check in compared(a, b, *rules).checks}


def test_a_rule_can_name_a_category():
    rules = "scenario_pass_rate[category=deletion]<1", "scenario_pass_rate[category=isolation]<1"
    assert list(results(played("passed"), played("failed"), *rules).values()) == ["fail", "pass"]


def test_a_rule_with_no_category_holds_for_each_so_that_a_gain_hides_no_loss():
    assert results(played("failed"), played("passed", isolation="failed"), "scenario_pass_rate:0") == {
        "scenario_pass_rate[category=deletion]:0": "pass",
        "scenario_pass_rate[category=isolation]:0": "fail",
    }


def test_each_category_is_shown_without_a_rule():
    comparison = compared(played("passed"), played("failed"))
    lines = render_markdown(ComparisonSet([comparison], gated=False), every_metric=False).replace("\\", "").splitlines()
    assert [line for line in lines if "| scenario_pass_rate[category=deletion] |" in line and "worse" in line]


@pytest.mark.parametrize(
    ("b", "result"),
    [(played("passed", "not_measurable"), "cannot tell"), (played("passed", "passed", outcome="error"), "missing")],
    ids=["out of reach", "broke off"],
)
def test_no_gate_is_passed_by_being_checked_less(b, result):
    found = results(played("passed", "failed"), b, "scenario_pass_rate:0")
    assert found["scenario_pass_rate[category=deletion]:0"] == result


@pytest.mark.parametrize(
    ("rule", "remedy"),
    [("check_pass_rate[category=deleting]:0", "Choose from.*deletion"), ("disk_bytes[category=deletion]:0", "Remove")],
)
def test_a_slice_that_there_is_not_is_refused(rule, remedy):
    with pytest.raises(ComparisonError, match=remedy):
        results(played("passed"), played("passed"), rule)
