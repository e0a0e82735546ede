import re

import pytest
import yaml

from memcurve.candidates import resolve_candidates
from memcurve.options import Options
from memcurve.plan import Plan, SystemEntry
from memcurve.plan_file import PlanSource
from memcurve_analysis.catalogue import METRICS
from tests.lab import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("methodology/*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"


def test_the_definitions_list_the_catalogue():
    table = "\n".join(f"| `{metric.name}` | {metric.unit} | {metric.meaning} |" for metric in METRICS)
    assert table in (ROOT / "methodology/definitions.md").read_text()


def test_every_plan_key_is_documented():
    page = (ROOT / "docs/plans.md").read_text()
    assert not [
        key for section in (Plan, Options, SystemEntry) for key in section.model_fields if f"`{key}`" not in page
    ]


def test_the_shipped_and_documented_plans_are_valid():
    blocks = [block for page in PAGES for block in re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL)]
    texts = [*blocks, *(plan.read_text() for plan in ROOT.glob("plans/*.yaml"))]
    plans = [plan for plan in map(yaml.safe_load, texts) if plan.keys() & {"systems", "models", "options"}]
    assert len([Plan.model_validate({"systems": ["null"]} | plan) for plan in plans]) > 3


@pytest.mark.parametrize("path", sorted((ROOT / "plans").glob("*.yaml")), ids=lambda path: path.name)
def test_a_shipped_plan_is_accepted(path):
    source = PlanSource(path, {})
    plan = source.plan()
    assert {candidate.entry.name for candidate in resolve_candidates(plan, source.place)} == {
        entry.name for entry in plan.systems
    }
