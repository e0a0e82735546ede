"""The shipped plan forgets no product that extracts."""

import re
import sys
from pathlib import Path

from typer.testing import CliRunner

from memcurve.cli import app
from memcurve.plans.source import PlanSource
from memcurve_adapters.manifest import packaged_systems

PLAN = Path(__file__).parents[2] / "plans/products-with-a-model.yaml"


def test_it_has_every_extracting_product_in_its_main_mode():
    systems, plan = packaged_systems(), PlanSource(PLAN, {}).plan()
    planned = [(systems[entry.use], entry.params) for entry in plan.systems]
    assert [one.name for one, params in planned if one.off_under(one.settings(params))] == []
    offered = [systems[name] for name in re.findall(r"# - (?:\{use: )?([\w-]+)", PLAN.read_text())]
    assert [one.name for one in offered if not (one.hosted or one.one_of)] == []
    extracting = [one for one in systems.values() if "chat" in one.models or one.name.endswith("-extract")]
    covered = {one.folder for one in (*offered, *(one for one, _ in planned)) if one in extracting}
    assert [one.name for one in extracting if one.folder not in covered] == []


def test_with_its_model_filled_in_it_states_its_price_before_it_measures(tmp_path, monkeypatch):
    filled = tmp_path / PLAN.name
    filled.write_text(PLAN.read_text().replace("# chat:", "chat:"))
    monkeypatch.setenv("MEMCURVE_HOME", str(tmp_path))
    monkeypatch.setattr("memcurve.api.measure", lambda *_: sys.exit("measuring"))
    result = CliRunner().invoke(app, ["run", str(filled), "--workload", "synthetic", "--stages", "100"])
    assert re.search(r"chat \(my-model\): about .* reply tokens; \$\d.* measuring$", " ".join(result.output.split()))
