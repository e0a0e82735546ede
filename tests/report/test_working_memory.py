import csv
import json
from io import StringIO
from math import log2

import pytest

from memcurve_analysis.ceiling import recall_ceiling
from memcurve_analysis.gates import stays_bounded, stays_useful
from memcurve_report.exports import render_json, render_markdown, render_pictures
from memcurve_results.bundle import Bundle
from memcurve_suites.scaling import views
from tests.controller.test_backends import shelved
from tests.report.designs import comparison
from tests.report.pages import chart, labels, render, section, table, text
from tests.report.runs import System, make_run

REMOTE = "remote (bus=pulsar;vectors=embedded) [client only]"


@pytest.fixture(scope="module", autouse=True)
def few_charts():
    """Each takes a good part of a second to draw."""
    few = [topic for topic in views.topics(10) if topic.name in ("state", "roles", "ceiling")]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(views, "topics", lambda _: few)
        yield


@pytest.fixture(scope="module")
def run():
    return comparison()


@pytest.fixture(scope="module")
def page(run, few_charts):
    return render(run)


def answers(page, name, column, *keys):
    return {tuple(row[key] for key in ("System", *keys)): row[column] for row in table(page, name, details=False)}


def test_the_ceiling_runs_from_one_down_to_chance():
    bits = 143_360 * 8
    assert [round(recall_ceiling(bits, events, 5), 2) for events in (3, 1000, 10**5, 10**6)] == [1, 1, 0.85, 0.09]
    assert recall_ceiling(0, 1000, 5) == pytest.approx(0.005)
    assert recall_ceiling(1000 * log2(200) - 1, 1000, 5) < recall_ceiling(1000 * log2(200) + 1, 1000, 5) == 1
    with pytest.raises(ValueError, match="events >= 1"):
        recall_ceiling(bits, 0, 5)


@pytest.mark.parametrize(
    ("sizes", "room", "answer"),
    [
        ({1000: 50_000, 10_000: 55_000}, 0, "yes"),
        ({1000: 50_000, 10_000: 55_001}, 0, "no"),
        ({100: 10, 1000: 50_000, 10_000: 50_000}, 0, "yes"),
        ({1000: 0, 10_000: 4096}, 0, "yes"),
        ({1000: 0, 10_000: 0}, 10**6, "cannot tell"),
        ({1000: 50_000, 9000: 450_000, 10_000: 460_000}, 0, "no"),
        ({9000: 50_000, 10_000: 50_000}, 0, "cannot tell"),
        ({1000: 50_000}, 0, "cannot tell"),
    ],
)
def test_a_size_is_bounded_once_it_is_flat_and_too_small_for_the_history(sizes, room, answer):
    assert stays_bounded(sizes, 10_000, room).answer == answer


@pytest.mark.parametrize(
    ("interval", "events", "answer"),
    [((0.5, 0.7), 41, "yes"), ((0.5, 0.7), 40, "cannot tell"), ((0.49, 0.7), 99, "cannot tell"),
     ((0.3, 0.49), 99, "no"), (None, 99, "cannot tell")],
)  # fmt: skip
def test_retrieval_is_judged_by_its_whole_interval(interval, events, answer):
    assert stays_useful(0.6, interval, 10 / events).answer == answer


def test_every_system_is_judged_on_what_it_retains_and_a_state_beside_that(page):
    assert answers(page, "gate_bounded", "100k events", "Judged on") == {
        ("bounded", "its state"): "yes",
        ("leaky", "its state"): "yes",
        **{(name, "all it retains"): "no" for name in ("bounded", "leaky", "fused", "growing", REMOTE)},
        **{(name, "all it retains"): "cannot tell" for name in ("frail", "roomy")},
        ("null", "all it retains"): "yes",
    }
    assert table(page, "gate_bounded")[0]["100k events"] == "yes 4 kB, flat since 1k; payload 20 MB"


@pytest.mark.slow
def test_usefulness_is_not_carried_past_a_failure_nor_granted_by_chance(page):
    last = answers(page, "gate_useful", "100k events")
    found = [last[name,] for name in ("growing", "bounded", "roomy", "frail", REMOTE)]
    assert found == ["yes", "no", "cannot tell", "cannot tell", "cannot tell"]
    assert [answers(page, "gate_useful", at)["frail",] for at in ("20 events", "1k events")] == ["cannot tell", "yes"]


@pytest.mark.slow
def test_recall_over_the_ceiling_is_flagged_and_a_fused_system_has_none(page):
    findings = answers(page, "ceiling", "Finding", "At")
    assert findings["leaky", "1k events"] == "no limit yet"
    assert (findings["leaky", "100k events"], findings["bounded", "100k events"]) == ("likely leak", "under it")
    assert [finding for (name, _), finding in findings.items() if name == "fused"] == ["does not apply"]
    notices = [text(notice) for notice in page.iterfind(".//p[@class='notice failure']")]
    assert notices[0].startswith("leaky. ") and all("Likely leak at 100k events" in notice for notice in notices)
    assert "share (pale band: the ceiling in theory)" in labels(chart(page, "recall@10_uniform_negation"))


@pytest.mark.slow
def test_a_state_is_shared_out_among_its_agents():
    ceiling = answers(render(comparison(agents=4)), "ceiling", "Ceiling (theory)", "At")[
        "leaky", "100k events per agent"
    ]
    assert ceiling == f"{recall_ceiling(8000, 100_000, 10):.3f}"


def test_another_workload_gets_no_ceiling():
    page = render(make_run([System("a", state_bytes=10, finds_every=1)], classes=("negation",)))
    assert [row["Finding"] for row in table(page, "ceiling")] == ["does not apply not to this workload"]
    assert section(page, "ceiling") is None and "Likely leak" not in text(page)


@pytest.mark.slow
def test_what_was_observed_is_kept_apart_from_what_is_declared(page):
    offers = {row["System"]: list(row.values())[4:] for row in table(page, "offers", details=False)}
    assert offers["growing"] == ["yes", "yes", "declared", "not declared", "declared", "not declared"]
    observed = [offers[name][:2] for name in ("roomy", REMOTE, "null")]
    assert observed == [["no", "yes"], ["cannot tell", "no"], ["cannot tell", "cannot tell"]]


def test_sections_with_nothing_to_show_stay_out():
    page = render(make_run([System("a")], [1000], classes=()))
    names = [one.get("id").removeprefix("run1-") for one in page.iterfind(".//*[@data-view='figures']//section")]
    assert names == ["summary", "offers", "context", "splits"]


@pytest.mark.slow
def test_a_systems_standing_goes_with_its_figures_into_every_format(run, page):
    files = {name: content.decode() for name, content in render_pictures([run], "svg")}
    texts = [files[f"charts/{name}"] for name in ("payload_bytes.txt", "table_gate_useful.txt", "payload_bytes.csv")]
    for said in (text(page), render_markdown([run]), render_json([run]), *texts):
        assert all(part in said for part in ("client only", "It needs a checkpoint.", "Bus 4", "budget=4000"))
    assert "[client only]" in files["charts/payload_bytes.svg"]
    assert "bounded at 100k events, for each agent: payload 20 MB" in files["charts/state_bytes.txt"]
    points = csv.DictReader(StringIO(files["charts/recall_at_10_uniform_negation.csv"]))
    assert {point["metric"] for point in points} == {"recall@10"}
    (exported,) = json.loads(render_json([run]))["runs"]
    (table,) = (table for table in exported["tables"] if table["name"] == "ceiling")
    assert recall_ceiling(32_000, 100_000, 10) in [cell["value"] for cell in table["cells"]]


@pytest.mark.slow
def test_a_real_back_end_is_split_by_role_and_by_service(lab):
    finished = lab.run(systems=[shelved(), "null"])
    page = render(Bundle(lab.out))
    (roles,) = table(page, "roles")
    logs = finished.value("shelved", "disk_bytes", stage=200, repeat=1, slice="role=logs")
    assert (roles["Logs"], roles["Graph"]) == (f"{logs / 1e6:.3g} MB", "\N{EN DASH}")
    assert "shelf" in [row["Service"] for row in table(page, "services")]
    assert chart(page, "disk_bytes_vectors") is not None and chart(page, "disk_bytes_graph") is None
    assert table(page, "systems")[0]["Runs on"] == "shelf (Shelf 3)"
