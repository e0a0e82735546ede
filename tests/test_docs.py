import re
import tomllib

import pytest
import yaml

from memcurve.plans.candidates import resolve_candidates
from memcurve.plans.plan import Plan, SystemEntry
from memcurve.plans.source import PlanSource
from memcurve.plans.suites import Options
from tests.docs.pages import PAGES, blocks, name_of, prose
from tests.lab import ROOT

NO_PLAN = {"verified", "steps", "apiVersion", "machine_month"}
"""Keys by which a block is known as a system.yaml, a scenario, a file for Kubernetes or a list of prices."""
PLANS = {
    f"{name_of(page)}, block {number}": block.text
    for page in PAGES
    for number, block in enumerate(blocks(page), 1)
    if block.language == "yaml" and not any(re.search(f"^{key}:", block.text, re.MULTILINE) for key in NO_PLAN)
}


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        yield (page.parent / path).resolve() if path else page, anchor


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    assert not [(to, anchor) for to, anchor in links(page) if not to.exists() or (anchor and anchor not in anchors(to))]


def test_the_index_lists_every_page():
    index = ROOT / "docs/README.md"
    listed = {index.resolve(), *(page for page, _ in links(index))}
    assert not [page for page in PAGES if page.parent.name in ("docs", "methodology") and page.resolve() not in listed]


def test_every_plan_key_is_documented():
    page = (ROOT / "docs/plans.md").read_text()
    assert not [
        key for section in (Plan, Options, SystemEntry) for key in section.model_fields if f"`{key}`" not in page
    ]


@pytest.mark.parametrize("place", PLANS)
def test_a_plan_in_the_manual_is_read_as_a_run_would(place, tmp_path):
    (path := tmp_path / "plan.yaml").write_text(PLANS[place])
    assert PlanSource(path, {}).plan(unless_given=["null"]).systems


@pytest.mark.parametrize("path", sorted((ROOT / "plans").glob("*.yaml")), ids=lambda path: path.name)
def test_a_shipped_plan_is_accepted(path):
    source = PlanSource(path, {})
    plan = source.plan()
    assert {candidate.entry.name for candidate in resolve_candidates(plan, source.place)} == {
        entry.name for entry in plan.systems
    }


def test_the_citation_is_of_this_version():
    cited = yaml.safe_load((ROOT / "CITATION.cff").read_text())
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert (cited["version"], cited["license"]) == (project["version"], project["license"])
