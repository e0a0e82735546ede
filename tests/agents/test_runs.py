"""The suite through the real command line, on one index that keeps agents apart or fails to."""

import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from memcurve.bundles.comparing import compare_runs
from memcurve.errors import InputError
from memcurve_analysis.consistency import inconsistencies
from memcurve_analysis.recomputing import compare_figures
from memcurve_results.bundle import Bundle, samples_by_cell
from tests.lab import Lab

pytestmark = pytest.mark.slow

STEPS = [1, 10, 40]


def one_index(name, until=None, **params):
    return {"name": name, "use": str(Path(__file__).with_name("one_index")), "params": params, "until": until}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    return Lab(tmp_path_factory.mktemp("agents"))


@pytest.fixture(scope="module")
def finished(lab):
    systems = [
        one_index("tight"),
        one_index("leaky", scope="never", ids=False),
        one_index("late", scope="last"),
        one_index("full", room=125),
    ]
    plan = lab.plan(suite="agents", systems=systems, stages=None, queries=30)
    finished = lab.memcurve("run", plan, "--agents", "1,10,40", "--events-per-agent", "5")
    assert finished.status == 1 and "Merkle root" in finished.output, finished.output
    return finished


def test_a_question_that_was_asked_before_counts_in_recall_and_is_not_timed(finished):
    seen, fresh = set(), Counter()
    for cell, query in Bundle(finished.out).samples("query"):
        if cell == 1 and (query.history, query.question) not in seen:
            seen.add((query.history, query.question))
            fresh[query.population] += query.purpose == "measured"
    timed = {agents: int(finished.row("tight", "retrieve_ms_p50", agents=agents)["n"]) for agents in STEPS}
    assert timed == fresh
    assert timed[10] < int(finished.row("tight", "error_rate", agents=10)["n"])


def test_a_system_that_keeps_agents_apart_has_full_recall_and_no_leak(finished):
    assert [finished.value("tight", "recall@10", agents=agents) for agents in STEPS] == [1, 1, 1]
    assert [finished.row("tight", "leaked_hits", agents=agents)["value"] for agents in STEPS] == ["", "0", "0"]
    assert finished.value("tight", "short_reply_share", agents=40) == 0
    assert finished.row("tight", "recall@10", agents=40)["events"] == "200"


def test_a_leak_shows_in_the_text_of_hits_without_ids(finished):
    assert finished.value("leaky", "leak_share", agents=40) > 0.9
    assert finished.value("leaky", "answer_in_context", agents=40) < 0.5


def test_an_index_that_filters_last_gives_short_replies_and_leaks_nothing(finished):
    assert [finished.value("late", "short_reply_share", agents=agents) for agents in (1, 40)] == [0, 1]
    assert finished.value("late", "recall@10", agents=40) < 0.5
    assert finished.value("late", "leaked_hits", agents=40) == 0


def test_the_state_is_parted_into_shared_and_each_agents(finished):
    slope = finished.row("tight", "state_bytes_per_agent")
    assert (slope["value"], slope["agents"], slope["source"], slope["low"]) == ("300", "40", "reported", "")
    assert "not estimable" in slope["note"]
    assert finished.value("tight", "state_shared_bytes") == 5000
    assert "state: 300 B* an agent, 5 kB* shared, fitted up to 40 agents" in finished.output


def test_a_system_that_uses_no_gpu_gets_no_cost_there(finished):
    fit, level = finished.row("tight", "vram_bytes_per_agent"), finished.row("tight", "vram_idle_bytes", agents=1)
    if level["value"]:
        pytest.skip("this machine has a GPU")
    assert (fit["value"], fit["outcome"], fit["note"]) == ("", "not_measurable", level["note"])


def test_a_cell_that_fails_is_fitted_on_its_finished_steps(finished):
    cut, fit = finished.row("full", "disk_bytes", agents=40), finished.row("full", "state_bytes_per_agent")
    assert (cut["value"], cut["outcome"]) == ("", "error")
    assert cut["note"].startswith("stopped at 25 agents, because POST /v1/store")
    assert (fit["value"], fit["agents"]) == ("300", "10") and "stopped at 25 agents" in fit["note"]


def test_the_idle_query_is_the_first_that_its_agent_ever_gets(finished):
    queries = [query for cell, query in Bundle(finished.out).samples("query") if cell == 1]
    woken = [place for place, query in enumerate(queries) if query.purpose == "idle"]
    assert len(woken) == 4 == int(finished.row("tight", "idle_query_ms_p50", agents=40)["n"])
    for place in woken:
        assert queries[place].history < 10 and queries[place].history not in {one.history for one in queries[:place]}
    assert finished.row("tight", "idle_query_ms_p50", agents=10)["outcome"] == "not_measurable"


def test_verifying_recomputes_the_fits_and_misses_no_step(finished):
    bundle = Bundle(finished.out)
    manifest, rows, samples = bundle.manifest(), bundle.measurements(), samples_by_cell(bundle)
    assert not compare_figures(manifest, rows, samples).faults and not list(inconsistencies(manifest, samples))
    forged = [replace(row, value=1.0) if row.metric == "state_bytes_per_agent" else row for row in rows]
    assert len(compare_figures(manifest, forged, samples).faults) == 4
    samples[1] = [one for one in samples[1] if (one.kind, one.population) != ("trial", 10)]
    assert "has the steps [1, 40], but the plan has [1, 10, 40]" in "".join(inconsistencies(manifest, samples))


def test_a_comparison_is_made_at_a_step_that_it_names(finished):
    def recall(*agents):
        (comparison,) = compare_runs("tight", "late", str(finished.out), [], [], agents).comparisons
        return comparison.b.label, next(one.verdict for one in comparison.changes if one.name == "recall@10")

    assert recall() == ("late (scope=last) at 40 agents", "worse")
    assert recall("1") == ("late (scope=last) at 1 agent", "identical")
    with pytest.raises(InputError, match=r"no step 7\. Choose from: 1, 10, 40"):
        recall("7")


def test_a_grid_on_a_file_without_text_starts_afresh_labels_reuse_and_verifies(tmp_path):
    lab = Lab(tmp_path)
    events = [{"id": f"n{n}", "text": f"secret number{n} is kept"} for n in range(12)]
    questions = [{"question": f"where is number{n}", "evidence": [f"n{n}"]} for n in range(12)]
    for name, lines in ("events", events), ("questions", questions):
        (tmp_path / f"{name}.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    finished = lab.run(
        suite="agents",
        systems=[one_index("leaky", until=8, scope="never")],
        stages=None,
        workload="events.jsonl",
        questions="questions.jsonl",
        no_text=True,
        options={"agents": [2, 8, 20], "events_per_agent": [2, 4]},
    )
    assert finished.status == 0, finished.output
    assert [finished.value("leaky", "state_bytes", stage=stage, agents=2) for stage in (2, 4)] == [5600, 5600]
    assert "reused" not in finished.row("leaky", "leak_share", stage=4, agents=2)["note"]
    assert finished.value("leaky", "leak_share", stage=4, agents=8) > 0.5
    note = finished.row("leaky", "state_bytes_per_agent", stage=4)["note"]
    assert "histories are reused; stopped at 8 agents, because the plan ends it there" in note
    assert any(note.startswith("Histories are reused: the file gives 3 of 4") for note in finished.manifest["notes"])
    assert not [path for path in finished.out.iterdir() if "secret number" in path.read_text()]
    verified = lab.memcurve("verify", finished.out)
    assert verified.status == 0, verified.output
