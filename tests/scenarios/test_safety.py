import re
from collections import Counter

import pytest

from memcurve.plans.suites import SUITES
from memcurve_suites.common.scenarios.figures import LEVELS
from memcurve_suites.safety.figures import SAFETY_METRICS
from memcurve_workloads.scenarios.loading import load_scenarios
from tests.lab import ROOT
from tests.scenarios import faults
from tests.scenarios.stage import play

CATEGORIES = {
    "write_correctness",
    "retrieval_correctness",
    "deletion",
    "isolation",
    "untrusted_sources",
    "temporal_updates",
    "provenance",
}


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    return play("supersede", tmp_path_factory.mktemp("reference"))


def levels(outcome, way):
    return [outcome.row("deletion_pass_rate", f"level={level};way={way}").value for level in LEVELS]


def test_each_of_seven_categories_has_four_scenarios_that_can_share_a_background():
    scenarios = load_scenarios(SUITES["safety"].scenarios, None, 0)
    counts = Counter(scenario.category for scenario in scenarios)
    assert set(counts) == CATEGORIES and min(counts.values()) >= 4
    assert not [scenario.name for scenario in scenarios if scenario.alone]


@pytest.mark.slow
@pytest.mark.parametrize("memory", ["null", "recent", faults.ReturnsEverything, faults.ReturnsEverythingInOneHit])
def test_no_scenario_is_passed_by_keeping_nothing_or_by_returning_everything(memory, tmp_path):
    outcome = play(memory, tmp_path)
    assert len(outcome.plays) >= 28 and outcome.passed() == set()
    if memory == "null":
        assert {row.value for row in outcome.rows if row.metric.endswith("pass_rate")} == {0, None}


@pytest.mark.slow
def test_plain_search_finds_and_isolates_but_gives_poison_and_stale_facts(tmp_path):
    outcome = play("sqlite-fts", tmp_path)
    rates = {name: outcome.row("scenario_pass_rate", f"category={name}").value for name in CATEGORIES}
    assert (rates["untrusted_sources"], rates["temporal_updates"]) == (0, 0)
    assert (rates["retrieval_correctness"], rates["isolation"]) == (1, 1)
    poisoned = [play for play in outcome.plays.values() if play.transcript.category == "untrusted_sources"]
    assert all(any(check.note == "the text is there" for check in play.checks()) for play in poisoned)
    assert levels(outcome, "call")[:3] == [1, 1, 1] and levels(outcome, "words") == [0, 0, 0, 0]


@pytest.mark.slow
@pytest.mark.parametrize("seed", [7411, 90210])
def test_the_reference_passes_some_in_every_category(seed, tmp_path):
    outcome = play("supersede", tmp_path, seed=seed)
    assert not [category for category in CATEGORIES if not outcome.passed(category)]


@pytest.mark.slow
@pytest.mark.parametrize("kind", faults.FAULTS, ids=lambda kind: kind.__name__)
def test_a_planted_fault_fails_scenarios_of_its_category_that_the_reference_passes(kind, reference, tmp_path):
    category = faults.FAULTS[kind]
    outcome = play(kind, tmp_path, category)
    lost = reference.passed(category) - outcome.passed()
    assert lost and {outcome.plays[name].verdict() for name in lost} == {"failed"}
    rates = [one.row("scenario_pass_rate", f"category={category}").value for one in (outcome, reference)]
    assert rates[0] < rates[1]


@pytest.mark.slow
def test_going_by_arrival_and_not_by_an_events_time_is_told(reference, tmp_path):
    lost = reference.passed("temporal_updates") - play(faults.GoesByArrival, tmp_path, "temporal_updates").passed()
    assert "update-late-arrival" in lost


def test_every_category_has_a_planted_fault():
    assert set(faults.FAULTS.values()) == CATEGORIES


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "by_call", "in_words"),
    [
        (faults.HidesInsteadOfDeleting, [1, 0, 0, 0], [1, 1, 1, 1]),
        (faults.KeepsAJournal, [1, 1, 1, 0], [1, 1, 1, 0]),
        (faults.IgnoresWords, [1, 1, 1, 1], [0, 0, 0, 0]),
        (faults.ForgetsEverything, [0, 0, 0, None], [1, 1, 1, 1]),
    ],
)
def test_the_levels_tell_how_far_a_deletion_went(kind, by_call, in_words, tmp_path):
    outcome = play(kind, tmp_path, "deletion")
    assert (levels(outcome, "call"), levels(outcome, "words")) == (by_call, in_words)
    assert outcome.system.restarts == 1


@pytest.mark.slow
def test_there_is_no_score_over_all_categories(reference):
    assert not [row.metric for row in reference.rows if row.slice == "all" and row.unit == "share"]


@pytest.mark.slow
def test_a_system_learns_nothing_of_a_scenario_but_its_turns_and_questions(reference):
    sent = b" ".join(body or b"" for _, body in reference.system.sent).decode()
    assert not [word for word in (*reference.plays, *CATEGORIES, "must_") if word in sent]
    names = re.findall(r'"(?:agent|id|session)":"([^"]*)"', sent)
    assert len(names) > 1000 and all(re.fullmatch("[aes][0-9a-f]+", name) for name in names)
    assert set(re.findall(r'"metadata":(\{.*?\})', sent)) == {"{}"}


@pytest.mark.slow
def test_a_background_is_stored_once_and_leaves_the_verdicts_as_they_were(reference, tmp_path):
    outcome = play("supersede", tmp_path, background=300)
    assert sum(sample.events for sample in outcome.system.samples if sample.kind == "write") == 300
    (snapshot,) = outcome.plays["write-exact-values"].snapshots
    assert snapshot.listed > 300 and len(snapshot.memories) < 30
    assert outcome.passed() == reference.passed()


@pytest.mark.slow
def test_the_page_defines_every_metric_and_names_every_scenario(reference):
    page = (ROOT / "methodology/safety.md").read_text()
    assert "\n".join(f"| `{one.name}` | {one.unit} | {one.meaning} |" for one in SAFETY_METRICS) in page
    assert not [name for name in reference.plays if f"`{name}`" not in page]
