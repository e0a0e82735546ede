import re
from pathlib import Path

import pytest

from memcurve_contract.check import check_service
from tests.adapters.serving import hosted

MANUAL = (Path(__file__).parents[2] / "docs" / "systems.md").read_text(encoding="utf-8")


@pytest.mark.slow
def test_the_manuals_example_system_runs_and_passes_the_check(tmp_path):
    for name, language in ("system.yaml", "yaml"), ("adapter.py", "python"):
        (tmp_path / name).write_text(re.search(f"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1])
    with hosted(tmp_path, tmp_path) as system:
        verdicts = {finding.rule: finding.verdict for finding in check_service(system.url)}
    assert verdicts["store-then-find"] == "held"
    assert "broken" not in verdicts.values()
