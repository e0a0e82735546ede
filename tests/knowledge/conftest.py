from dataclasses import replace

import pytest

from memcurve_workloads.scenarios import loading
from tests.knowledge import planted


@pytest.fixture(scope="module")
def files_are_read_once():
    known = {scenario.name: replace(scenario, built_in=False) for scenario in planted.scenarios()}
    read = loading.read_scenario
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loading, "read_scenario", lambda path, *rest: known.get(path.stem) or read(path, *rest))
        yield
