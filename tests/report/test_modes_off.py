"""A product that ran without its main mode says so in its label, and keeps its name in rows."""

import json
from pathlib import Path

import pytest

from memcurve.plans.candidates import resolve_candidates
from memcurve.plans.plan import Plan
from memcurve_adapters.manifest import packaged_systems
from memcurve_analysis.comparison.sides import Side
from memcurve_analysis.formatting import listed
from memcurve_analysis.manifest import Manifest
from memcurve_analysis.results import Results
from tests.report.runs import System, make_run

PARTS = Path(__file__).parents[2] / "study/parts"


@pytest.mark.parametrize(
    ("entry", "off"),
    [
        ("mem0", ["no extraction"]),
        ("mem0-extract", []),
        ({"name": "mine", "use": "mem0", "params": {"extract": True}}, []),
        ({"use": "hindsight-extract", "params": {"cross_encoder": False}}, ["no reranker"]),
        ({"name": "both", "fuse": ["sqlite-fts", "mem0"]}, ["no extraction"]),
    ],
)
def test_the_settings_decide_and_not_the_name(entry, off):
    (candidate,) = resolve_candidates(Plan.model_validate({"systems": [entry]}), str)
    assert candidate.modes_off == off


def test_a_system_with_an_extracting_variant_says_that_it_runs_without():
    systems = packaged_systems()
    bases = [one for name, one in systems.items() if f"{name}-extract" in systems]
    assert bases and [one.name for one in bases if not one.off_under(one.settings({}))] == []


def test_labels_have_it_and_rows_do_not():
    systems = [
        System("best", "store=a", finds_every=1, record={"modes_off": ["no extraction"]}),
        System("other-no-reranker", finds_every=3, record={"modes_off": ["no extraction", "no reranker"]}),
    ]
    run = make_run(systems, (1000,), questions=144)
    results = Results(run.record, run.rows)
    assert [(one.label, one.name) for one in results.series] == [
        ("best, no extraction (store=a)", "best, no extraction"),
        ("other-no-reranker, no extraction",) * 2,
    ]
    assert Side(run.record, "best", "store=a", run.rows, []).label == "best, no extraction (store=a)"
    assert listed(["a", results.series[0].name, "b"]) == "a; best, no extraction and b"
    assert {row.system for row in results.measurements} == {"best", "other-no-reranker"}
    assert results.series[0].plain_label == "best (store=a)"


def test_a_run_from_before_cells_recorded_it_has_it_too():
    stored = json.loads((PARTS / "locomo/manifest.json").read_text())
    for cell in stored["cells"]:
        cell.pop("modes_off", None)
    off = {cell.system: cell.modes_off for cell in Manifest.model_validate(stored).cells}
    assert (off["mem0"], off["trustgraph"], off["sqlite-fts"]) == (["no extraction"], ["no extraction"], [])
