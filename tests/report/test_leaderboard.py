"""The site in a real browser: made-up runs that share a board, and released bundles of other suites."""

import csv
import re
import shutil
import tarfile
from datetime import timedelta

import pytest
import yaml
from playwright.sync_api import expect

from memcurve.bundles.outputs import write_outputs
from memcurve.cli.publishing import write_site
from memcurve.errors import InputError
from tests.lab import ROOT
from tests.report.runs import System, make_run
from tests.report.test_browser import HOSTILE, browser  # noqa: F401

pytestmark = pytest.mark.slow

RELEASED = ("safety", "load", "durability")
ROWS = ".board:visible .ranking tbody tr:visible"
CONTRASTS = """() => {
    const channels = colour => colour.match(/[\\d.]+/g).map(Number);
    const light = colour => channels(colour).slice(0, 3).map(part => part / 255)
        .map(part => part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4)
        .reduce((sum, part, place) => sum + part * [0.2126, 0.7152, 0.0722][place], 0.05);
    const behind = element => {
        const colour = getComputedStyle(element).backgroundColor;
        return channels(colour)[3] === 0 ? behind(element.parentElement) : colour;
    };
    return [...document.body.querySelectorAll(":not(svg *)")]
        .filter(element => element.checkVisibility())
        .filter(element => [...element.childNodes].some(node => node.nodeType === 3 && node.data.trim()))
        .map(element => [light(getComputedStyle(element).color), light(behind(element))])
        .map(pair => Math.max(...pair) / Math.min(...pair));
}"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("leaderboard")
    with tarfile.open(ROOT / "tests/fixtures/format-1/scoring-4.tar.xz") as archive:
        archive.extractall(folder, [one for one in archive if one.name.startswith(RELEASED)], filter="data")
    systems = {
        "early": [System("keen", bytes_per_event=900, finds_every=1), System("twice", bytes_per_event=5000)],
        "late": [
            System("twice", bytes_per_event=300),
            System("lean", bytes_per_event=90, finds_every=8),
            System("null"),
        ],
        "reseeded": [System(HOSTILE)],
    }
    for days, (name, own) in enumerate(systems.items()):
        run = make_run(own, (100, 1000), questions=40)
        run.record.run, run.record.started = name, run.record.started + timedelta(days=days)
        run.record.plan["seed"] += name == "reseeded"
        write_outputs(run, folder / name)
    list(write_site([str(folder / name) for name in (*systems, *RELEASED)], folder / "site"))
    return folder / "site"


@pytest.fixture
def opened(browser, site):  # noqa: F811
    """Opens an address of the site. No page may complain."""
    pages, complaints = [], []

    def open(address="index.html", **options):
        pages.append(page := browser.new_page(**options))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.goto(f"{site.as_uri()}/{address}")
        return page

    yield open
    for page in pages:
        page.close()
    assert not complaints


def expect_names(page, *names):
    expect(page.locator(ROWS).locator("th")).to_have_text(list(names))


def test_a_system_in_two_runs_has_one_place_and_the_figures_of_one_of_them(opened, site):
    page = opened(java_script_enabled=False)
    board = page.locator(".board").first
    assert "keen clearly leads" in board.locator("h1:visible").inner_text()
    rows = board.locator(".ranking:visible tbody tr").all()
    assert [row.locator("th").inner_text() for row in rows] == ["keen", "twice", "lean", "null"]
    assert [row.locator("td").first.inner_text() for row in rows] == ["1", "2", "3", "\N{EN DASH}"]
    for row, run in zip(rows, (1, 2, 2, 2), strict=True):
        with (site / f"runs/{run}/measurements.csv").open(encoding="utf-8") as file:
            wanted = (row.locator("th").inner_text(), "1000", "all")
            own = {
                one["metric"]: one
                for one in csv.DictReader(file)
                if (one["system"], one["stage"], one["slice"]) == wanted
            }
        for column, metric in ((1, "recall@10"), (2, "disk_bytes"), (4, "retrieve_ms_p50")):
            assert float(row.locator("td").nth(column).get_attribute("data-value")) == float(own[metric]["value"])
        assert row.locator("a").first.get_attribute("href").startswith(f"runs/{run}/report.html#view=evidence")


def test_it_sorts_and_filters_and_the_address_keeps_the_selection(opened):
    page = opened()
    page.get_by_role("button", name="Disk").first.press("Enter")
    expect_names(page, "lean", "null", "twice", "keen")
    page.locator(".chooser:visible").get_by_role("button", name="null").click()
    expect_names(page, "lean", "twice", "keen")
    page.locator("[type=search]:visible").press_sequentially("N")
    page.locator("select:visible").select_option("100")
    for shown in (page, opened(f"index.html#{page.url.partition('#')[2]}")):
        expect_names(shown, "lean", "keen")
        expect(shown.locator("h1:visible")).to_contain_text("At 100 events")
        expect(shown.locator("[role=status]:visible")).to_have_text("2 of 4, ranked among all")
    page.locator("[type=search]:visible").fill("")
    expect_names(page, "lean", "twice", "keen")


def test_every_suite_has_a_board_and_two_of_one_suite_say_how_they_differ(opened):
    page = opened()
    boards = page.locator(".boards:visible a")
    expect(boards).to_have_text([re.compile("Scaling, seed")] * 2 + ["Safety", "Load", "Durability"])
    expect(page.locator(".board:visible")).to_contain_text(re.compile(r"differs in seed \(\d+ here, \d+ there\)"))
    for board in boards.all()[1:]:
        board.press("Enter")
        expect(board).to_have_attribute("aria-current", "true")
        expect(page.locator(".board:visible")).to_have_count(1)
        assert page.locator(ROWS).count()
    page.get_by_role("link", name="Explore").click()
    expect(page.locator(".explore:visible [data-part=metric] mc-chart svg")).to_be_visible()


def test_a_score_leads_to_the_evidence_in_its_own_run(opened):
    page = opened("index.html#board=3")
    link = page.locator(".board:visible .details td a").first
    system = link.locator("xpath=ancestor::tr/th").inner_text()
    link.press("Enter")
    page.wait_for_url(re.compile(r"runs/4/report\.html#view=evidence"))
    expect(page.locator("[data-filter=system]")).to_have_value(system)
    expect(page.locator("[data-filter=class]")).to_have_value("deletion")
    opened("evidence/4-1-0.html").wait_for_url(re.compile(r"runs/4/report\.html#view=evidence"))


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_each_page_meets_aa_contrast_fits_a_phone_and_keeps_names_as_text(opened, scheme):
    page = opened("guide.html", viewport={"width": 390, "height": 800}, color_scheme=scheme)
    for address in ("guide.html", "index.html#view=runs", "index.html#board=3", "index.html#board=2"):
        page.goto(f"{page.url.rpartition('site/')[0]}site/{address}")
        assert min(page.evaluate(CONTRASTS)) >= 4.5
        assert page.evaluate("document.documentElement.scrollWidth") == 390
    expect(page.locator("h1:visible")).to_contain_text("<img src")
    assert page.locator("img").count() == 0 and page.title() != "ran"


def test_only_the_sites_own_files_are_replaced(site, tmp_path):
    again, run = shutil.copytree(site, tmp_path / "again"), [str(site.parent / "durability")]
    (again / "CNAME").write_text("mine")
    list(write_site(run, again))
    assert (again / "CNAME").exists() and [path.name for path in (again / "runs").iterdir()] == ["1"]
    assert not list(again.glob("evidence/4-*"))
    assert yaml.safe_load((again / ".github/workflows/pages.yml").read_text())["permissions"]["pages"] == "write"
    (again / "index.html").write_text("mine")
    with pytest.raises(InputError, match="would be overwritten"):
        list(write_site(run, again))
