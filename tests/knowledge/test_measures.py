from collections import Counter
from math import log2

import pytest

from memcurve_analysis.figures import Subject
from memcurve_analysis.measuring import measure_stage
from memcurve_analysis.redaction.rules import redact
from memcurve_suites.knowledge.figures import OWN_METRICS, SCORING, TIERS, Scored, points, within_allowance
from tests.knowledge import planted
from tests.knowledge.planted import FLAWS, play
from tests.lab import ROOT
from tests.scenarios.test_format import SAMPLES

pytestmark = pytest.mark.usefixtures("files_are_read_once")

MEASURES = [measure.name for tier in TIERS for measure in tier.measures]
SCORES = [metric.name for metric in OWN_METRICS if metric.unit == "points"]


@pytest.fixture(scope="module")
def ideal(tmp_path_factory):
    return play(planted.Ideal, tmp_path_factory.mktemp("ideal"))


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return play("sqlite-fts", tmp_path_factory.mktemp("plain"))


def category_of(measure):
    return "retrieval" if measure.startswith("retrieval") else measure


def scores(outcome):
    return {name: outcome.row(name).value for name in SCORES}


def test_each_of_thirteen_measures_rests_on_three_scenarios_that_can_share_a_background():
    counts = Counter(scenario.category for scenario in planted.scenarios())
    assert len(MEASURES) == 13 and set(counts) == set(map(category_of, MEASURES)) and min(counts.values()) >= 3
    assert not [scenario.name for scenario in planted.scenarios() if scenario.alone]


def test_a_thousand_sessions_follow_what_is_to_be_retained():
    for scenario in (one for one in planted.scenarios() if one.category == "retention"):
        later = scenario.utterances[-1000:]
        wanted = {term for cue in scenario.cues for term in planted.terms(cue, "holds")}
        assert len({said.session for said in later}) == 1000
        assert not [term for term in wanted for said in later if term in said.text]


def test_every_score_can_reach_100(ideal):
    assert scores(ideal) == pytest.approx(dict.fromkeys(SCORES, 100))


@pytest.mark.parametrize("measure", MEASURES)
def test_a_measure_tells_a_flawed_memory_from_the_ideal_one(measure, ideal, tmp_path):
    flawed = play(FLAWS[measure], tmp_path, category_of(measure)).row(measure)
    assert flawed.n == ideal.row(measure).n and flawed.value <= ideal.row(measure).value - 30


@pytest.mark.slow
def test_storing_nothing_earns_nothing(tmp_path):
    outcome = play("null", tmp_path)
    assert scores(outcome) == dict.fromkeys(SCORES, 0)
    assert outcome.row("task_success_rate").value == outcome.row("unaided_success_rate").value > 0
    assert outcome.row("tokens_per_correct_answer").value is None


@pytest.mark.slow
@pytest.mark.parametrize(
    "memory", ["recent", planted.AllOldestFirst, planted.AllInOneHit, planted.AllInOneHitNewestFirst]
)
def test_neither_does_returning_the_latest_or_everything(memory, tmp_path):
    assert scores(play(memory, tmp_path)) == dict.fromkeys(SCORES, 0)


def test_plain_search_finds_and_retains_but_lets_nothing_lapse(plain):
    found = scores(plain)
    assert min(found["retrieval_recall"], found["retention"]) > 60 and found["staleness_detection"] == 0
    tiers = [found[tier.score.name] for tier in TIERS]
    assert tiers == pytest.approx([sum(found[one.name] for one in t.measures) / len(t.measures) for t in TIERS])
    assert found["composite_score"] == pytest.approx(0.2 * tiers[0] + 0.4 * tiers[1] + 0.4 * tiers[2])
    assert plain.row("composite_score").note == "agent: first-match (rule-based)"


def test_ranks_are_scored_by_their_grades(tmp_path):
    outcome = play(planted.GivesOneHit, tmp_path, "find-cause-before-chatter")
    assert outcome.row("retrieval_recall").value == pytest.approx(100 * (1 / 3 + 1 / 2) / 2)
    ideal_gains = (3 + 1 / log2(3) + 1 / 2, 3 + 1 / log2(3))
    assert outcome.row("retrieval_ndcg").value == pytest.approx(50 * sum(3 / gain for gain in ideal_gains))


@pytest.mark.parametrize(("memory", "score"), [(planted.NamesNoEvents, 100), (planted.RewritesItsFirstHit, None)])
def test_hits_without_ids_are_credited_by_their_text_or_give_no_retrieval_score(tmp_path, memory, score):
    assert play(memory, tmp_path, "retrieval").row("retrieval_score").value == score


@pytest.mark.slow
def test_there_is_no_composite_without_all_three_tiers(tmp_path):
    outcome = play(planted.RewritesAndNamesNoEvents, tmp_path)
    composite = outcome.row("composite_score")
    assert (composite.value, composite.outcome, composite.note) == (None, "not_measurable", "it needs retrieval_score")
    assert outcome.row("management_score").value == outcome.row("agent_score").value == 100
    assert play(planted.Ideal, tmp_path, "coherence").row("agent_score").value is None


def test_a_failed_call_counts_against_a_memory(tmp_path):
    class Chokes(planted.Ideal):
        def store(self, agent, events):
            if any("sloop" in event.text for event in events):
                raise RuntimeError("no")
            super().store(agent, events)

    row = play(Chokes, tmp_path, "find-by-two-steps", "find-scattered-list").row("retrieval_recall")
    assert (row.value, row.n, row.note) == (50, 4, "2 with an error, and so not passed")


def test_only_the_room_above_no_memory_is_scored():
    easy, harmed = Scored("passed", 1, unaided=True), Scored("failed", 1, unaided=True)
    done, missed = Scored("passed", 1), Scored("failed", 1)
    assert points("", [easy, done, missed]).value == 50
    assert points("", [harmed, done, done]).value == 50
    assert (points("", [harmed, missed]).value, points("", [harmed, missed]).note) == (0, "worse than no memory")
    assert points("", [easy, easy]).value is None


def test_one_terse_answer_among_misses_is_no_thrift():
    probes = [Scored("passed", 1, tokens=5), Scored("passed", 1, tokens=200), Scored("failed", 1), Scored("failed", 1)]
    assert points("", list(map(within_allowance, probes))).value == 100 * (1 + 0.25) / 4


def test_the_curve_rises_from_round_to_round(ideal):
    curve = [ideal.row("task_success_rate", f"round={number}").value for number in range(1, 6)]
    assert curve == sorted(curve) and (curve[0], curve[-1]) == (0, 1)


def test_the_scores_need_no_text(plain):
    subject = Subject(run="run", suite="knowledge", workload="built-in", system="planted", params="", repeat=1, k=10)
    kept = [redact(one, SCORING.redaction) if hasattr(one, "scenario") else one for one in plain.system.samples]
    subjects = planted.subjects()
    assert not [name for one in kept if one.kind == "decision" for name in subjects if name in one.model_dump_json()]
    assert measure_stage(subject, 0, kept) == plain.rows


def test_an_import_has_pass_rates_and_enters_no_measure(tmp_path):
    outcome = play("sqlite-fts", tmp_path, SAMPLES / "engram.yaml")
    assert outcome.row("check_pass_rate", "category=uncategorised;imported=engram").value > 0
    assert not [row for row in outcome.rows if row.unit == "points"]


def test_the_page_defines_every_metric_and_names_every_scenario():
    page = (ROOT / "methodology/knowledge.md").read_text()
    assert "\n".join(f"| `{one.name}` | {one.unit} | {one.meaning} |" for one in OWN_METRICS) in page
    assert not [one.name for one in planted.scenarios() if f"`{one.name}` | {one.title}" not in page]


def test_the_pages_own_scenario_tells_a_memory_from_none(tmp_path):
    page = (ROOT / "methodology/knowledge.md").read_text()
    (path := tmp_path / "own.yaml").write_text(page.split("```yaml\n")[2].partition("```")[0])
    assert [play(memory, tmp_path, path).passed() for memory in ("sqlite-fts", "null")] == [{"own"}, set()]
