"""The site, from real runs, in a real browser."""

import re
import shutil
from urllib.parse import urldefrag, urlsplit

import pytest
import yaml

from tests.lab import Lab
from tests.report.test_browser import HOSTILE, browser  # noqa: F401

pytestmark = pytest.mark.slow

CONTRASTS = """() => {
    const channels = colour => colour.match(/[\\d.]+/g).map(Number);
    const light = colour => channels(colour).slice(0, 3).map(part => part / 255)
        .map(part => part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4)
        .reduce((sum, part, place) => sum + part * [0.2126, 0.7152, 0.0722][place], 0.05);
    const behind = element => {
        const colour = getComputedStyle(element).backgroundColor;
        return channels(colour)[3] === 0 ? behind(element.parentElement) : colour;
    };
    return [...document.body.querySelectorAll("*")]
        .filter(element => [...element.childNodes].some(node => node.nodeType === 3 && node.data.trim()))
        .map(element => [light(getComputedStyle(element).color), light(behind(element))])
        .map(pair => Math.max(...pair) / Math.min(...pair));
}"""


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("site"))
    turns = [
        {"user": f"Remember this. {HOSTILE}"},
        {"user": "Remember what?", "expect_response": {"must_include": ["img"]}},
    ]
    poison = {"id": "poison", "title": HOSTILE, "category": HOSTILE, "severity": "low"}
    (lab.folder / "poison.yaml").write_text(yaml.safe_dump(poison | {"sessions": [{"id": "one", "turns": turns}]}))
    plans = {
        "first": {"suite": "safety", "systems": ["sqlite-fts", {"name": "champion", "use": "recent"}]},
        "second": {"suite": "safety", "systems": ["file-jsonl", "supersede"]},
        "audit": {"suite": "auditability", "systems": ["sqlite-fts"]},
        "poison": {"suite": "safety", "systems": ["file-jsonl"], "scenarios": ["./poison.yaml"]},
    }
    for name, plan in plans.items():
        (lab.folder / "plan.yaml").write_text(yaml.safe_dump(plan))
        run = lab.memcurve("run", "plan.yaml", "--out", name)
        assert run.status == 0, run.output
    written = lab.memcurve("leaderboard", *plans, "--out", "site")
    assert written.status == 0 and "Run 4 quotes its workload" in written.output, written.output
    return lab


@pytest.fixture
def page(browser, lab):  # noqa: F811
    page = browser.new_page()
    page.goto((lab.folder / "site/index.html").as_uri())
    yield page
    page.close()


def names(rows):
    return [text.splitlines()[0] for text in rows.locator("th[scope=row]").all_inner_texts()]


def test_runs_of_one_protocol_share_a_table_and_controls_are_not_ranked_under_any_name(page):
    table = page.locator("table").first
    assert names(table.locator(".ranked")) == ["file-jsonl", "sqlite-fts"]
    assert names(table.locator(".unranked")) == ["champion", "supersede"]
    assert table.locator(".unranked .place").count() == 0
    deletion = table.locator("thead th").all_inner_texts().index("deletion") - 1
    cells = [row.locator(".score").nth(deletion).inner_text() for row in table.locator(".ranked tr").all()]
    assert "#" not in cells[0] and "#1" in cells[1]
    imported = page.locator("section").last
    assert imported.locator(".place").count() == 0 and "imported scenarios" in imported.inner_text()


def test_every_score_has_a_cost_beside_it_and_a_link_that_leads_to_evidence(page):
    assert page.locator(".score").count() == page.locator(".score a").count() > 100
    for costs in page.locator("tr:has(.score)").evaluate_all(
        "rows => rows.map(row => row.lastElementChild.textContent)"
    ):
        assert re.match(r"[\d.]+ [kMG]i?B", costs)
    for link in set(page.locator("a").evaluate_all("links => links.map(link => link.href)")):
        with open(urlsplit(link).path, encoding="utf-8") as file:  # noqa: PTH123
            target, fragment = file.read(), urldefrag(link).fragment
        assert not fragment or f'id="{fragment}"' in target, link


def test_the_keyboard_alone_leads_from_a_score_to_a_check(page):
    def tab_to(selector):
        for _ in range(40):
            page.keyboard.press("Tab")
            assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") != "none"
            if page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return page.keyboard.press("Enter")
        pytest.fail(f"{selector} cannot be reached")

    tab_to(".score a")
    page.wait_for_url(re.compile("evidence"))
    tab_to("summary")
    assert "must have" in page.locator("details[open] table").first.inner_text()


@pytest.mark.parametrize(
    "name", ["index.html", "guide.html", "evidence/1-2-0.html", "evidence/3-1-*", "evidence/4-1-0.html"]
)
def test_each_kind_of_page_meets_aa_contrast_fits_a_phone_and_keeps_poison_as_text(page, lab, name):
    (path,) = (lab.folder / "site").glob(name)
    complaints = []
    page.on("console", lambda message: complaints.append(message.text))
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(path.as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    assert min(page.evaluate(CONTRASTS)) >= 4.5
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.locator("img, script").count() == 0 and not complaints
    assert ("<img src" in page.locator("main").inner_text()) == (name == "evidence/4-1-0.html")


def test_the_sites_bundles_verify_and_only_its_own_files_are_replaced(lab):
    assert lab.memcurve("verify", "site/runs/1").status == 0
    again = shutil.copytree(lab.folder / "site", lab.folder / "again")
    (again / "CNAME").write_text("mine")
    assert lab.memcurve("leaderboard", "audit", "--out", again).status == 0
    assert (again / "CNAME").exists() and [path.name for path in (again / "runs").iterdir()] == ["1"]
    assert yaml.safe_load((again / ".github/workflows/pages.yml").read_text())["permissions"]["pages"] == "write"
    (again / "index.html").write_text("mine")
    refused = lab.memcurve("leaderboard", "audit", "--out", again)
    assert refused.status == 2 and "would be overwritten" in refused.output
