import pytest

from memcurve_adapters.manifest import packaged_systems
from tests.adapters.diagrams import PAGE, page
from tests.adapters.in_process import FILES, POSTGRES, SQLITE


@pytest.mark.slow
def test_the_diagrams_are_those_of_the_databases_that_the_code_creates(tmp_path):
    assert PAGE.read_text() == page(tmp_path), "run make schemas"


@pytest.mark.parametrize("name", [*FILES, *SQLITE, *POSTGRES])
def test_every_design_and_parameter_is_documented(name):
    manual = "".join(PAGE.with_name(page).read_text() for page in ("storage-designs.md", "baselines.md"))
    assert [word for word in (name, *packaged_systems()[name].params) if f"`{word}`" not in manual] == []
