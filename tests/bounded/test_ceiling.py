"""Recall on uniformly chosen facts that are stated once, against what the state's bits allow."""

import json
import random

import pytest

from memcurve_analysis.ceiling import recall_ceiling
from tests.adapters.serving import hosted
from tests.bounded.facts import FOLDERS, cue, facts, fast_weights_with, tell

pytestmark = pytest.mark.slow

BUDGET, EARLY, LATE, K = 16_384, 100, 30_000, 5
TOLD = facts(LATE)


def recall_and_ceiling(folder, home):
    """By stage. The ceiling is that of the state that the system reports."""
    results, start = {}, 0
    with hosted(folder, home, settings=json.dumps({"state_bytes": BUDGET})) as system:
        for stage in EARLY, LATE:
            tell(system, "a", TOLD, start, stage)
            asked, start = random.Random(1).sample(range(stage), 100), stage
            recall = sum(f"e{n}" in system.ids("a", cue(TOLD[n]), K) for n in asked) / len(asked)
            results[stage] = recall, recall_ceiling(8 * system.size("a", "state"), stage, K)
    return results


@pytest.mark.parametrize("name", FOLDERS)
def test_recall_is_high_at_100_events_and_later_under_the_ceiling(name, tmp_path):
    results = recall_and_ceiling(FOLDERS[name], tmp_path)
    assert results[EARLY][0] >= 0.9
    recall, ceiling = results[LATE]
    assert recall < ceiling < 0.5


def test_a_memory_that_ranks_by_its_payload_exceeds_the_ceiling(tmp_path):
    recall, ceiling = recall_and_ceiling(fast_weights_with("leaking", tmp_path / "leaking"), tmp_path)[LATE]
    assert recall > ceiling
