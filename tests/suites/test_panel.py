import json
import re

import pytest

from memcurve.plans.inputs import prepare_inputs
from memcurve.plans.plan import Plan
from memcurve.progress import Progress
from memcurve_analysis.figures import Subject
from memcurve_analysis.measuring import measure_stage
from memcurve_analysis.samples import GoldFact, QuerySample, ReturnedHit, StageSample
from memcurve_suites.scaling.same_questions import askings
from tests.report.findings.rows import RECALL, answer, finding, made

SUBJECT = Subject(run="r", suite="scaling", workload="w", system="a", params="", repeat=1, k=10)


def labelled(folder, events=300):
    """One question on each event."""
    rows = ({"id": f"m{n}", "text": f"Crate c{n} is on shelf s{n}.", "time": 1700000000 + n} for n in range(events))
    (folder / "events.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    lines = (f"Where is crate c{n}?,m{n}\n" for n in range(10, events))
    (folder / "asked.csv").write_text("question,evidence\n" + "".join(lines))
    return {"workload": str(folder / "events.jsonl"), "questions": str(folder / "asked.csv")}


@pytest.fixture
def prepare(tmp_path):
    def prepare(**keys):
        plan = Plan.model_validate({"systems": ["null"], **labelled(tmp_path)} | keys)
        return prepare_inputs(plan, tmp_path, Progress())

    return prepare


@pytest.mark.parametrize("queries", [None, 20])
def test_every_stage_asks_the_first_stages_questions_at_its_own_time(prepare, queries):
    script, record, _ = prepare(stages=[50, 120, 300], queries=queries)
    for stage, asking in zip(script.stages, askings(script), strict=True):
        assert [one.id for one in asking.places] == [one.id for one in script.stages[0].questions]
        assert {one.time for one in asking.places} == {stage.questions[0].time}
        assert set(asking.places) - set(stage.questions) == set(asking.panel_only)
        assert bool(asking.panel_only) == bool(queries and stage.size > 50)
    (alone,) = prepare(stages=[300], queries=queries).workload.stages
    assert (record.stages[-1].questions_sha256, alone.panel) == (alone.questions_sha256, 0)


def test_planted_facts_get_a_panel(prepare):
    script, *_ = prepare(questions=None, stages=[150, 300], options={"planted_share": 0.2})
    last = list(askings(script))[-1]
    assert len(last.places) == len(script.stages[0].questions) > 0
    # At their new ages, or they would be asked twice.
    assert not [question for question in last.panel_only if question.gold]


def test_the_synthetic_worlds_panel_shares_the_oldest_questions_and_enough_new_ones_are_timed(prepare):
    _, record, notes = prepare(workload="synthetic", questions=None, stages=[1000, 10_000], queries=200)
    first, last = record.stages
    assert first.questions == first.panel == last.panel == last.questions and not notes
    assert (first.panel_only, first.reworded, last.reworded) == (0, 0, 0)
    assert 0 < last.panel_only < 0.8 * last.panel


@pytest.mark.parametrize(("first", "said"), [(5, "there is no panel"), (50, "only 40 questions"), (110, None)])
def test_a_panel_that_is_too_small_is_named_before_the_run(prepare, first, said):
    assert [said in note for note in prepare(stages=[first, 300]).notes] == [True] * bool(said)


def test_a_stage_with_few_new_questions_is_timed_on_texts_that_were_never_sent(prepare):
    script, *_ = prepare(stages=[50, 300, 400, 500, 600, 700, 800], options={"filler": True})
    reworded = [[one.text for one in asking.reworded] for asking in askings(script)]
    assert list(map(len, reworded)) == [0, 0, *[290] * 5]
    sent = [*(one.text for one in script.stages[-1].questions), *(text for texts in reworded for text in texts)]
    assert len(set(sent)) == len(sent)
    assert sorted(reworded[2][0].split()) == sorted(sent[0].split())


def asked(stage, found, **fields):
    gold = [GoldFact(event_ids=["gold"], text="gold")]
    known = {"stage": stage, "ms": 1, "purpose": "measured", "question": "?", "history": 0, "k": 10, "gold": gold}
    for place, one in enumerate(found):
        hit = ReturnedHit(text="t", event_ids=[] if one is None else ["gold" if one else "other"])
        hit.traced = "no" if one is None else None
        yield QuerySample(question_id=f"q{place}", hits=[hit], **known | {"panel": place} | fields)


def measured(*queries):
    ends = [StageSample(stage=stage, agents=1, events=stage) for stage in (100, 200)]
    return {(row.metric, row.slice): row for row in measure_stage(SUBJECT, 200, [*queries, *ends])}


def test_the_change_is_paired_by_question_in_whatever_order_they_were_asked():
    later = reversed(list(asked(200, [0] * 10 + [1] * 40 + [0] * 50)))
    change = measured(*asked(100, [1] * 50 + [0] * 50), *later)["recall_change", "panel"]
    # Student's interval for ten differences of -1 and ninety of 0.
    assert (change.value, change.low, change.high, change.n) == pytest.approx((-0.1, -0.1598, -0.0402, 100), abs=1e-4)


@pytest.mark.parametrize(("first", "later"), [([None, 1, 1], [1, 1, 1]), ([1, 1, 1], [None, 1, 1])])
def test_an_untraced_hit_at_either_size_withholds_the_change(first, later):
    change = measured(*asked(100, first), *asked(200, later))["recall_change", "panel"]
    assert (change.value, change.outcome) == (None, "not_measurable")


def test_a_question_that_is_asked_for_the_panel_alone_is_in_no_other_figure():
    own = list(asked(200, [1] * 6, panel=None))
    rows = measured(*asked(100, [1] * 6), *own, *asked(200, [0] * 6, purpose="panel", ms=900, question_class="x"))
    assert rows[RECALL, "panel"].value == 0
    assert {key: row for key, row in rows.items() if key[1] != "panel"} == measured(*own)


def test_a_reworded_question_counts_in_time_alone():
    own = list(asked(200, [1] * 6, asked_before=True))
    rows = measured(*own, *asked(200, [0] * 6, purpose="reworded", panel=None, ms=40))
    assert (rows["retrieve_ms_p50", "all"].value, rows[RECALL, "all"].value) == (40, 1)


def with_panel(name, sizes):
    run = made(name, sizes=sizes, workload="locomo").curve("a", RECALL, (0.7, 0.6, 0.8), (0.9, 0.85, 0.95))
    for record in run.manifest.workload.stages:
        record.panel = 200
    run.curve("a", RECALL, (0.7, 0.6, 0.8), (0.6, 0.5, 0.7), slice="panel")
    return run.row("a", "recall_change", sizes[-1], (-0.1, -0.15, -0.05), slice="panel")


def test_the_finding_goes_by_the_paired_change_and_never_joins_two_panels():
    assert finding("recall", with_panel("one", (1000, 10_000))).sentences == [
        "From 1k to 10k events, recall on the same 200 questions falls from 0.700 to 0.600 in a.",
        "The fall is too large to be chance in a.",
    ]
    assert len(answer("recall", with_panel("one", (1000, 10_000)), with_panel("two", (500, 10_000))).findings) == 2


@pytest.mark.slow
def test_a_sampled_run_has_a_panel_for_systems_and_controls_and_verifies_without_text(lab):
    keys = labelled(lab.folder) | {"stages": [50, 300, 400], "no_text": True, "options": {"filler": True}}
    finished = lab.run(systems=["sqlite-fts", "gold-evidence"], **keys)
    assert finished.status == 0, finished.output
    for system in ("sqlite-fts", "gold-evidence"):
        assert [row["n"] for row in finished.rows(system=system, metric=RECALL, slice="panel")] == ["20"] * 3
        assert finished.value(system, "recall_change", slice="panel", stage=400) == 0
        assert finished.row(system, RECALL, stage=400)["n"] == "20"
    assert finished.row("sqlite-fts", "retrieve_ms_p50", stage=400, outcome="ok")["n"] == "20"
    queries = [json.loads(line) for line in (lab.out / "queries.jsonl").read_text().splitlines()]
    assert sum(one["purpose"] == "measured" and one.get("asked_before", 0) for one in queries) >= 20
    assert any("only 20 questions" in note for note in finished.manifest["notes"])
    assert (verified := lab.memcurve("verify", lab.out)).status == 0, verified.output


@pytest.mark.slow
def test_on_locomo_the_report_states_the_fall_of_the_same_questions(lab, locomo_file):
    finished = lab.run(systems=["sqlite-fts"], workload=str(locomo_file), stages=[50, 689], queries=None)
    for stage, reference in {50: 0.694, 689: 0.487}.items():
        found = finished.value("sqlite-fts", RECALL, slice="panel", stage=stage, n=137)
        assert found == pytest.approx(reference, abs=0.001)
    assert finished.value("sqlite-fts", RECALL, stage=689, n=1536) == pytest.approx(0.558, abs=0.001)
    assert float(finished.row("sqlite-fts", "recall_change", slice="panel", n=137)["high"]) < 0
    assert "the same questions" in finished.row("sqlite-fts", "growth", slice=f"curve={RECALL}")["note"]
    said = r"on the same 137 questions falls from 0\.694 to 0\.487"
    assert re.search(said, (lab.out / "report.html").read_text())
    assert re.search(said, finished.output) and "0.558" in finished.output
