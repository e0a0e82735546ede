import re

from memcurve_adapters.manifest import packaged_systems
from memcurve_analysis.formatting import series_label
from tests.lab import ROOT


def test_a_product_that_is_ranked_with_a_mode_off_says_so():
    systems = packaged_systems()
    rows = re.findall(r"^\|.*", (ROOT / "docs/product-results.md").read_text(), re.MULTILINE)
    named = [found for row in rows for found in re.findall(r"`([\w-]+)`([^`|]*)", row) if found[0] in systems]
    labels = {name: series_label(name, "", systems[name].off_under(systems[name].settings({}))) for name, _ in named}
    assert labels["mem0"] == "mem0, no extraction"
    assert [labels[name] for name, after in named if not (name + after).startswith(labels[name])] == []
