import json

import pytest
import yaml

from memcurve.launchers.fusion import fuse, named_alike
from memcurve_contract.wire import Hit
from tests.adapters.serving import hosted
from tests.lab import ROOT


def ranking(*names):
    return [Hit(text=f"text of {name}", event_ids=[name]) for name in names]


def ids(hits):
    return [hit.event_ids[0] for hit in hits]


def test_a_hit_scores_one_over_the_constant_plus_its_rank_in_each_ranking():
    hits = fuse([ranking("a", "b", "c"), ranking("d", "c")], 60, 3)
    assert ids(hits) == ["c", "a", "d"]
    assert [hit.score for hit in hits] == pytest.approx([1 / 63 + 1 / 62, 1 / 61, 1 / 61])
    assert ids(fuse([ranking("a", "b", "c"), ranking("d", "c")], 0, 3)) == ["a", "d", "c"]


def test_repeating_a_hit_earns_nothing_and_hits_without_ids_are_known_by_their_text():
    assert ids(fuse([ranking("a", "b", "b", "b")], 60, 5)) == ["a", "b"]
    assert [hit.text for hit in fuse([[Hit(text="x"), Hit(text="y")], [Hit(text="y")]], 60, 5)] == ["y", "x"]


def test_a_part_that_loses_its_ids_votes_for_the_same_events_as_one_that_keeps_them():
    first, second = (Hit(text=text, event_ids=[f"e{number:016x}"]) for number, text in enumerate("xy"))
    lossy = [Hit(text="y", event_ids=["row-2"]), Hit(text="z", event_ids=["row-3"])]
    hits = fuse(named_alike([lossy, [first, second], [Hit(text="z")]]), 60, 5)
    assert [(hit.text, hit.event_ids) for hit in hits] == [("y", second.event_ids), ("z", []), ("x", first.event_ids)]


@pytest.mark.slow
def test_a_fused_system_ranks_as_its_parts_say_and_costs_their_sum(lab):
    short = {"name": "short", "use": "recent", "params": {"window": 50}}
    both = {"name": "both", "fuse": ["sqlite-fts", "short"], "params": {"constant": [60, 0]}}
    run = lab.run(systems=["sqlite-fts", short, both], stages=[200])
    assert run.status == 0, run.output
    assert run.manifest["cells"][2]["parts"] == {
        "sqlite-fts": run.manifest["cells"][0]["settings"],
        "short": {"window": 50},
    }

    rankings = {}
    for line in (lab.out / "queries.jsonl").read_text().splitlines():
        query = json.loads(line)
        if query["purpose"] == "measured":
            asked = rankings.setdefault(query["question_id"], {})
            asked[query["system"], query["params"]] = [Hit(**hit) for hit in query["hits"]]
    assert len(rankings) == 20
    for asked in rankings.values():
        parts = [asked["sqlite-fts", ""], asked["short", "window=50"]]
        for constant in 60, 0:
            assert ids(asked["both", f"constant={constant};short.window=50"]) == ids(fuse(parts, constant, 10))

    def value(system, metric, **wanted):
        return float(
            run.rows(system=system, metric=metric, repeat=1, stage=200, **{"slice": "all"} | wanted)[0]["value"]
        )

    for metric in "disk_bytes", "payload_bytes", "ram_idle_bytes", "serving_ram_bytes":
        assert value("both", metric) == pytest.approx(value("sqlite-fts", metric) + value("short", metric), rel=0.05)
    assert value("both", "disk_bytes", slice="component=sqlite-fts") == value("sqlite-fts", "disk_bytes")
    assert lab.memcurve("verify", lab.out).status == 0
    assert yaml.safe_load((lab.out / "plan.yaml").read_text())["systems"][2]["fuse"][1]["params"] == {"window": 50}


@pytest.mark.slow
def test_with_a_part_outside_the_lab_the_sum_is_not_measurable_and_that_part_is_cleared(lab, tmp_path):
    with hosted(ROOT / "adapters-svc/memcurve_adapters/systems/recent", tmp_path) as outside:
        run = lab.run(systems=[{"name": "both", "fuse": ["sqlite-fts", f"theirs={outside.url}"]}], stages=[100])
        assert run.status == 0, run.output
        assert outside.size() == 0
    for metric in "ram_idle_bytes", "disk_bytes":
        row = run.row("both", metric, repeat=1, stage=100)
        assert row["value"] == "" and "its part theirs runs outside the lab" in row["note"]
    assert run.value("both", "recall@10", repeat=1, stage=100) > 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ({"fuse": ["recent"]}, "at least 2"),
        ({"fuse": ["recent", "recent"]}, "two parts are named recent"),
        ({"fuse": ["recent", "sqlite-ft"]}, "sqlite-fts"),
        ({"fuse": ["recent", {"name": "inner", "fuse": ["recent", "null"]}]}, "is fused itself"),
        ({"fuse": ["null", {"use": "recent", "params": {"window": [1, 2]}}]}, "sweeps window"),
        ({"fuse": ["null", "recent"], "params": {"constant": -1}}, "too small"),
    ],
)
def test_a_bad_fusion_is_refused_with_its_remedy(lab, entry, said):
    run = lab.run(systems=[{"name": "both"} | entry])
    assert run.status == 2 and said in run.output, run.output
