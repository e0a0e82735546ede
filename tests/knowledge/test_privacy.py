"""What `no_text` leaves of the agent."""

from memcurve_analysis.comparison.protocol import protocol_differences
from memcurve_analysis.redaction.rules import LEFT_OUT, redact
from memcurve_results.privacy import published_manifest
from memcurve_suites.knowledge import SUITE
from memcurve_suites.knowledge.samples import DecisionSample
from tests.report.suite_runs import run_of


def manifest(agent, no_text):
    record = run_of("knowledge", {}, kind="scenarios", options={"knowledge": {"agent": agent}}).record
    record.plan["no_text"] = no_text
    return published_manifest(record)


def test_runs_without_text_are_alike_only_if_their_agents_are():
    (difference,) = protocol_differences(manifest("first-match", True), manifest("model", True))
    assert difference.what == "options.knowledge.agent"
    assert protocol_differences(manifest("model", True), manifest("model", False)) == []


def test_a_decision_keeps_no_name_of_a_model_but_the_stand_ins():
    about = {"stage": 0, "number": 1, "scenario": "s", "built_in": True, "step": 1, "round": 1, "agent": "model"}
    decisions = (DecisionSample(**about, model=name, moves=[], unaided_moves=[]) for name in ("my-folder", "scripted"))
    assert [redact(one, SUITE.scoring.redaction).model for one in decisions] == [LEFT_OUT, "scripted"]
