"""A small run through the lab, with the variant and the bus that test_stack.py does not start."""

import pytest

from tests.conftest import missing
from tests.trustgraph.runs import assert_measured, small_run


@pytest.mark.slow
def test_a_run_names_its_stack_and_splits_its_disk_and_ram(lab):
    finished = small_run(lab, {"use": "trustgraph-documents", "params": {"bus": "rabbitmq"}})
    if "it cannot run on this machine" in (said := " ".join(finished.output.split())):
        missing(said)
    assert_measured(finished, "trustgraph-documents", "bus=rabbitmq;vectors=embedded")
