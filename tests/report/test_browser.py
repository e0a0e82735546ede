from types import SimpleNamespace

import pytest
from playwright.sync_api import sync_playwright

from memcurve_report.html import render_report
from tests.report.runs import System, make_run

pytestmark = pytest.mark.slow

HOSTILE = "\"'></script></svg><img src=x onerror=\"document.title='ran'\"><script>document.title='ran'</script>"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    systems = [System("plain"), System(HOSTILE, "w" * 90 + "=1", dies_at=10_000), System("null", bytes_per_event=0)]
    curves = make_run(systems, classes=("lexical", HOSTILE), text=HOSTILE + "w" * 200)
    curves.record.notes = [HOSTILE]
    curves.record.cells[1].log_tail = HOSTILE + "w" * 300
    curves.record.cells[1].settings = curves.record.workload.details = {HOSTILE: HOSTILE}
    curves.record.workload.name = HOSTILE
    bars = make_run([System(HOSTILE), *(System("sweep", f"ef={n}") for n in range(11))], [1000], questions=2)
    path = tmp_path_factory.mktemp("report") / "report.html"
    path.write_text(render_report([curves, bars]), encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def browser(chromium):
    flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def opened(browser, report):
    page = browser.new_page()
    seen = SimpleNamespace(page=page, requests=[], complaints=[])
    page.on("request", lambda request: seen.requests.append(request.url))
    page.on("console", lambda message: seen.complaints.append(message.text))
    page.on("pageerror", lambda error: seen.complaints.append(str(error)))
    page.goto(report.as_uri())
    yield seen
    page.close()


def test_the_page_asks_for_nothing_and_raises_no_complaint(opened, report):
    assert opened.requests == [report.as_uri()]
    assert opened.complaints == []


@pytest.mark.parametrize("width", [1400, 390])
def test_the_page_never_scrolls_sideways(opened, width):
    page = opened.page
    page.set_viewport_size({"width": width, "height": 800})
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_hostile_text_stays_text(opened):
    page = opened.page
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
    assert page.title().startswith(HOSTILE)
    assert HOSTILE in page.locator("#run1 .question").first.inner_text()


def test_filters_narrow_the_misses_of_their_own_run(opened):
    misses = opened.page.locator("#run1-misses")
    misses.get_by_label("System").select_option("plain")
    misses.get_by_label("Stage").select_option("1k events")
    misses.get_by_label("Class").select_option(HOSTILE)
    shown = misses.locator(".miss:visible").evaluate_all("misses => misses.map(miss => ({...miss.dataset}))")
    assert shown == [{"system": "plain", "stage": "1k events", "class": HOSTILE}] * 6
    assert misses.get_by_role("status").inner_text().startswith("Showing 6 of 6")
    assert opened.page.locator("#run2 .miss:visible").count() == 12


def test_more_misses_can_be_shown_and_opened_from_the_keyboard(opened):
    misses = opened.page.locator("#run1-misses")
    misses.get_by_role("button").press("Enter")
    opened.page.keyboard.press("Enter")
    assert misses.locator(".miss:visible").count() == 36
    assert misses.locator(".miss").nth(12).locator(".evidence").is_visible()
