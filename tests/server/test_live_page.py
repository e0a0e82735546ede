"""The live page in a real browser, on a real server with a token."""

import re

import pytest
from playwright.sync_api import expect, sync_playwright

from memcurve.bundles.verification import import_bundle, verify_bundle
from memcurve.home import Home
from memcurve.home.private_files import private_folder
from memcurve_results.bundle import Bundle
from memcurve_results.queue import Queue
from memcurve_results.seal import SEAL
from tests.evidence.bundles import KEPT, seal
from tests.lab import QUICK, Lab, planted
from tests.server.servers import serving

pytestmark = pytest.mark.slow

TOKEN = "token-of-the-test"
HOSTILE = "<img src=x onerror=document.title='ran'>"
OLDEST = Bundle(KEPT).manifest().run
RECALL = f"recall@{Bundle(KEPT).manifest().plan['k']}"
TWIN = f"{OLDEST}-twin"
CURVES = "#overview figure svg"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """With 35 runs that have no results between two that have the same."""
    lab = Lab(tmp_path_factory.mktemp("live"))
    lab.env |= {"MEMCURVE_API_TOKEN": TOKEN, "MEMCURVE_GRAFANA_URL": "http://localhost:3000"}
    (twin := lab.folder / "twin").mkdir()
    for path in KEPT.iterdir():
        (twin / path.name).write_text(path.read_text().replace(OLDEST, TWIN))
    (twin / SEAL).unlink()
    seal(twin)
    home = Home(private_folder(lab.folder / "home"))
    for bundle in (KEPT, twin):
        import_bundle(bundle, home)
    with home.open_database() as database:
        for number in range(35):
            Queue(database.engine).add(run := f"{OLDEST}-{number:02}", "", [HOSTILE])
            Queue(database.engine).cancel(run)
    with serving(lab, "--allow", "commands,paths") as running:
        yield running
    assert lab.processes() == []


@pytest.fixture(scope="module")
def browser(chromium):
    flags = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def page(browser, server):
    """At a phone's width, where everything must be within reach too."""
    page = browser.new_page(http_credentials={"username": "anyone", "password": TOKEN})
    page.set_viewport_size({"width": 390, "height": 800})
    page.set_default_timeout(120_000)
    expect.set_options(timeout=120_000)
    trouble = []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on(
        "console", lambda said: said.type == "error" and "status of 4" not in said.text and trouble.append(said.text)
    )
    page.on("request", lambda request: request.url.startswith((server.url, "data:")) or trouble.append(request.url))
    yield page
    page.close()
    assert trouble == []


def press(page, name):
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.get_by_role("button", name=name, exact=True).or_(page.get_by_role("link", name=name, exact=True)).click()


def test_files_are_uploaded_estimated_run_downloaded_and_deleted(server, page, tmp_path):
    def choose(label, name, text):
        page.get_by_label(label).set_input_files({"name": name, "mimeType": "text/csv", "buffer": text.encode()})

    page.goto(f"{server.url}/#view=new")
    for system in ("recent", "null"):
        page.get_by_role("checkbox", name=system, exact=True).uncheck()
    page.get_by_label("Workload", exact=True).select_option("upload")
    choose("Events file", f"{HOSTILE}.csv", "id,text\n" + "".join(f"e{n},note {n} on topic{n}\n" for n in range(30)))
    choose("Questions file", "questions.csv", "question,evidence\ntopic3,e3\ntopic4,e4\nnothing,e5\n")
    page.get_by_text("More settings", exact=True).click()
    page.get_by_label("Other keys").fill('{"options": {"idle_s": 0}}')
    page.get_by_label("History sizes").fill("30, 20")
    press(page, "Start run")
    expect(page.locator("[data-field=stages] .fault")).to_contain_text("larger than the one before")
    expect(page.get_by_label("History sizes")).to_be_focused()
    expect(page.get_by_label("History sizes")).to_have_value("30, 20")
    page.get_by_label("History sizes").fill("20, 30")
    press(page, "Estimate")
    expect(page.locator("#total")).to_have_text(re.compile(r"about \d+ s"))
    expect(page.locator("#shares dt")).to_have_text(["sqlite-fts"])

    press(page, "Start run")
    expect(page.locator("#run .state")).to_have_text("done")
    expect(page.locator(CURVES).first).to_be_visible()
    run = page.url.partition("#")[2]
    wanted = {"metric": "recall@10", "slice": "all", "stage": 30, "repeat": 1}
    (recall,) = server.http.get(f"/v1/runs/{run}/measurements", params=wanted).json()
    assert (recall["value"], recall["workload"]) == (pytest.approx(2 / 3), f"{HOSTILE}.csv")
    with page.expect_download() as download:
        press(page, "Download zip")
    assert verify_bundle(download.value.path()).faults == []

    press(page, "Delete")
    page.keyboard.press("Escape")
    assert server.status(run)["state"] == "done"
    press(page, "Delete")
    press(page, "Delete the run")
    expect(page.get_by_role("heading", name="Runs")).to_be_focused()
    assert server.status(run)["status"] == 404 and not list((server.lab.folder / "home/uploads").iterdir())


def test_a_run_is_drawn_as_it_goes_stays_in_view_and_is_cancelled_and_resumed(server, page):
    hanging = planted("slow", fault="hang-storing", after=100, transcript=str(server.lab.folder / HOSTILE))
    plan = {"systems": [hanging], "stages": [50, 100, 200], "queries": 5, "options": QUICK}
    run = server.post(plan)
    server.wait_for_task(run, "200: storing")
    page.goto(server.url)
    expect(page.locator("#run .activity")).to_contain_text("200: storing")
    expect(page.locator(CURVES).first).to_be_visible()
    expect(page.get_by_role("link", name="Download zip")).to_be_hidden()
    assert HOSTILE in page.locator("#cells").inner_text() and page.title() == f"Run {run} · memcurve"
    later = server.post(plan)
    with page.expect_response(lambda reply: reply.url.endswith(f"{run}/overview") and reply.status == 304):
        pass
    server.http.post(f"/v1/runs/{later}/cancel")

    def cancel():
        press(page, "Cancel run")
        press(page, "Cancel the run")
        expect(page.locator("#run .state")).to_have_text("cancelled")
        assert page.url.endswith(run) and server.status(run)["cells"][0]["state"] == "interrupted"

    cancel()
    press(page, "Resume")
    expect(page.locator("#run .activity")).to_contain_text("200: storing")
    cancel()


def test_the_oldest_run_is_reached_and_compared_and_an_unknown_one_is_named(server, page):
    page.goto(f"{server.url}/#view=runs")
    expect(page.locator("#run-list li")).to_have_count(20)
    assert HOSTILE in page.locator("#run-list").inner_text()
    assert page.get_by_role("link", name="Grafana").get_attribute("href") == "http://localhost:3000"
    page.get_by_label(f"Compare {TWIN}").check()
    press(page, "Older")
    page.get_by_label(f"Compare {OLDEST}", exact=True).check()
    page.locator(f"[data-run='{OLDEST}'] a").press("Enter")
    expect(page.locator(CURVES).first).to_be_visible()
    assert page.get_by_role("link", name="Whole report").get_attribute("href") == f"/v1/runs/{OLDEST}/report"

    page.go_back()
    press(page, "Compare the two")
    (compared,) = server.http.get(f"/v1/runs/{TWIN}/comparison?baseline={OLDEST}").json()["comparisons"]
    *_, recall = (figure for figure in compared["figures"] if figure["metric"] == RECALL)
    row = page.locator("details[open] tr", has_text=RECALL).first
    expect(row).to_contain_text("identical")
    assert row.locator("[data-heading=B]").inner_text() == f"{recall['b']:.3f}"
    assert {page.get_by_label(f"Run {side}").input_value() for side in "AB"} == {OLDEST, TWIN}
    assert page.evaluate("document.documentElement.scrollWidth") == 390

    page.goto(f"{server.url}/#{OLDEST}")
    page.locator("#overview thead button", has_text="Disk").click()
    page.reload()
    expect(page.locator("#overview th[aria-sort]")).to_contain_text("Disk")

    page.goto(f"{server.url}/#no-such-run")
    expect(page.locator("#missing")).to_contain_text("This lab has no run no-such-run")
    expect(page.locator(CURVES)).to_have_count(0)
    page.goto(f"{server.url}/docs")
    expect(page.get_by_text("/v1/workloads")).to_be_visible()
