import pytest
from playwright.sync_api import sync_playwright

from memcurve_report.exports import render_markdown, render_pictures
from memcurve_report.findings.markdown import findings_markdown
from memcurve_report.findings.plots import pictures
from memcurve_report.html import render_report
from tests.report.findings.rows import BARE_DISK, DISK, RECALL, findings, made
from tests.report.pages import render, text
from tests.report.runs import Run, System, make_run

A4_TEXT_WIDTH = 703


@pytest.fixture(scope="module")
def run():
    systems = [System("lean", state_bytes=9000), System("keen", bytes_per_event=900, finds_every=1)]
    return make_run(systems, (100, 1000, 10_000, 100_000), repeats=3, questions=12)


@pytest.mark.slow
def test_a_report_answers_near_its_top_and_links_to_the_charts_that_it_has(run):
    page = render(run)
    answers = page.find(".//section[@id='questions']")
    assert list(page.iter("section")).index(answers) == 1
    assert "+200 B per event (200 B to 200 B) for lean" in text(answers) and "Not answered: question 8." in text(
        answers
    )
    ids = {figure.get("id") for figure in page.iter("figure")}
    links = [link.get("href")[1:] for link in answers.iter("a")]
    assert len(links) == 9 and set(links) <= ids
    drawn = [figure.get("data-plot") for figure in answers.iter("figure")]
    assert drawn == ["capabilities", "frontier_disk", "frontier_ram", "frontier_time"]


def test_a_report_of_another_suite_says_in_one_line_what_it_cannot_answer():
    kills = made(suite="durability", sizes=(1000,)).curve("a", "events_lost", 0)
    (line,) = (line for line in render_markdown([Run(kills.manifest, kills.rows)]).splitlines() if "nine" in line)
    assert "questions 1 to 7, 9 and the frontier. It takes a run of the scaling suite. `memcurve run" in line


def test_markdown_shows_only_pictures_that_are_written_and_they_are_the_same_each_time():
    found = findings(made().curve("a|b", DISK, 1, 2, 3))
    assert "![Disk](charts/storage.svg)" in findings_markdown(found)
    assert list(files := dict(pictures(found))) == ["storage.svg"] and files == dict(pictures(found))
    lean = made().curve("a", RECALL, 0.9).curve("a", BARE_DISK, 9).curve("b", RECALL, 0.5).curve("b", BARE_DISK, 1)
    single = Run(lean.manifest, lean.rows)
    shown = [line.partition("](")[2][:-1] for line in render_markdown([single], "svg").splitlines() if line[:2] == "!["]
    assert "charts/frontier_disk.svg" in shown and set(shown) <= set(dict(render_pictures([single], "svg")))


@pytest.mark.slow
def test_printing_unfolds_the_figures_and_no_table_or_chart_is_wider_than_the_paper(run, chromium):
    flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=flags)
        page = browser.new_page(viewport={"width": A4_TEXT_WIDTH, "height": 1000})
        page.set_content(render_report([run]))
        tables = page.locator("#questions table")
        assert not tables.first.is_visible()
        page.emulate_media(media="print")
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        assert all(table.is_visible() for table in tables.all())
        edges = page.locator("table, .plot").evaluate_all("all => all.map(one => one.getBoundingClientRect().right)")
        assert max(edges) <= A4_TEXT_WIDTH + 1
