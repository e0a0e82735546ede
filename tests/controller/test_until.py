import pytest

from memcurve.bundles.verification import verify_bundle
from memcurve.plans.source import PlanError, checked_plan


@pytest.mark.slow
def test_a_system_is_measured_up_to_its_last_stage_and_then_stops(lab):
    finished = lab.run(systems=[{"use": "recent", "until": 150}, {"use": "null", "until": 200}], no_text=True)
    assert finished.status == 0, finished.output
    assert [cell["state"] for cell in finished.manifest["cells"]] == ["stopped", "done"]
    assert finished.row("recent", "recall@10", stage=100)["outcome"] == "ok"
    row = finished.row("recent", "recall@10", stage=200)
    assert (row["outcome"], row["note"]) == ("stopped", "stopped at 100 events, because the plan ends it there")
    assert verify_bundle(lab.out).faults == []


def test_until_is_for_a_whole_system_and_a_stage_that_it_can_reach(tmp_path):
    short = {"use": "recent", "until": "1k"}
    plan = checked_plan({"systems": [short, {"name": "both", "fuse": ["recent", "null"]}]}, tmp_path)
    assert [entry.until for entry in plan.members] == [1000, None, None]
    for entry, why in ((short | {"until": 999}, "below the first"), ({"name": "f", "fuse": [short, "null"]}, "a part")):
        with pytest.raises(PlanError) as refusal:
            checked_plan({"systems": [entry]}, tmp_path)
        assert why in refusal.value.faults[0][1]
