import sys

import pytest

from memcurve.plans.candidates import disclosures
from memcurve.plans.plan import Plan
from tests.lab import planted


@pytest.mark.slow
@pytest.mark.parametrize(
    ("budget", "fault", "reason"),
    [
        ({"time_s": 5}, "hang-storing", "its time budget of 5 s"),
        ({"disk": "600kB"}, "write-to-home", "over its budget of 600 kB"),
        pytest.param(
            {"ram": "200MB"},
            "hoard-and-hang",
            "over its budget of 200 MB",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="needs /proc"),
        ),
    ],
)
def test_passing_a_budget_is_a_result_even_in_the_middle_of_a_call(lab, budget, fault, reason):
    finished = lab.run(systems=[planted("greedy", fault=fault, after=100)], stages=[100, 400, 500], budget=budget)
    assert (finished.status, finished.manifest["state"]) == (0, "done"), finished.output
    assert finished.value("greedy", "recall@10", stage=100) > 0
    row = finished.row("greedy", "recall@10", stage=400)
    assert (row["value"], row["outcome"]) == ("", "stopped") and reason in row["note"]
    assert not lab.processes()


def test_each_outside_host_that_will_get_a_users_text_is_named():
    plan = {
        "systems": ["a=https://memory.example/v", "b=http://127.0.0.2:1", "c=http://localhost:1", "null"],
        "models": {"embedder": {"url": "https://models.example/v1", "name": "m"}},
    }
    told = " ".join(disclosures(Plan.model_validate(plan | {"workload": "chats.json"})))
    assert "memory.example, as the system a" in told and "models.example, as the embedding model" in told
    assert told.count("will be sent") == 2
    assert not list(disclosures(Plan.model_validate(plan)))
