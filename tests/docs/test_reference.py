"""The reference says what the code does."""

import re
from typing import get_args

import pytest
import yaml
from pydantic import BaseModel

from memcurve.plans.plan import Plan
from memcurve.plans.suites import Options
from memcurve_adapters.backend_manifest import BackendManifest
from memcurve_adapters.manifest import SystemManifest
from memcurve_analysis.suites import find_suite
from tests.docs.pages import PAGES, name_of
from tests.docs.reference import written_again
from tests.lab import ROOT

GENERATED = [page for page in PAGES if re.search("^<!-- generated: ", page.read_text(), re.MULTILINE)]


@pytest.mark.parametrize("page", GENERATED, ids=name_of)
def test_what_is_generated_is_current(page):
    assert page.read_text() == written_again(page.read_text()), "run: make reference"


def test_a_stale_table_is_written_again_and_the_text_around_it_stays():
    stale = "Before.\n<!-- generated: routes -->\n| `GET /gone` |\n<!-- end -->\nAfter.\n"
    new = written_again(stale)
    assert "`POST /v1/runs`" in new and "/gone" not in new
    assert new.startswith("Before.\n") and new.endswith("<!-- end -->\nAfter.\n")


@pytest.mark.parametrize(
    "suite", ["scaling", "agents", "budget", "durability", "auditability", "safety", "knowledge", "coding", "load"]
)
def test_every_metric_of_a_suite_is_named_in_the_methodology(suite):
    text = "".join(page.read_text() for page in PAGES if page.parent.name == "methodology")
    # A scenario suite's scores are given again for a reader's answers, under a prefix.
    names = [{one.name, re.sub("^answer_(agent_)?", "", one.name)} for one in find_suite(suite).scoring.metrics]
    assert not [either for either in names if not any(f"`{name}`" in text for name in either)]


def sections(annotation, found):
    """Every model that a plan can hold, at any depth."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel) and annotation not in found:
        found.append(annotation)
        for field in annotation.model_fields.values():
            sections(field.annotation, found)
    for argument in get_args(annotation):
        sections(argument, found)
    return found


@pytest.mark.parametrize("section", sections(Plan, []), ids=lambda section: section.__name__)
def test_one_page_has_every_key_of_a_section_of_a_plan(section):
    lacking = ([key for key in section.model_fields if f"`{key}`" not in page.read_text()] for page in PAGES)
    assert not min(lacking, key=len)


@pytest.mark.parametrize("section", [Plan, Options], ids=lambda section: section.__name__)
def test_the_stated_defaults_are_those_of_the_code(section):
    rows = dict(re.findall(r"^\| `(\w+)`[^|]*\|([^|]*)\|", (ROOT / "docs/plans.md").read_text(), re.MULTILINE)[::-1])
    plain = {
        key: one.default for key, one in section.model_fields.items() if type(one.default) in (bool, int, float, str)
    }
    assert {key: yaml.safe_load(rows[key].partition(";")[0].replace("`", "")) for key in plain} == plain


@pytest.mark.parametrize(("manifest", "page"), [(SystemManifest, "systems.md"), (BackendManifest, "backends.md")])
def test_every_key_of_a_folders_manifest_is_documented(manifest, page):
    text = (ROOT / "docs" / page).read_text()
    assert [key for key in manifest.model_fields if f"`{key}`" not in text] == ["folder"]
