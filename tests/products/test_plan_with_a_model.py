"""The shipped plan forgets no product that extracts."""

import re
from pathlib import Path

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
