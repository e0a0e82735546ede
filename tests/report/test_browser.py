import csv
import re
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

from memcurve_report.exports import render_tables
from memcurve_report.html import render_report
from memcurve_report.markup import markdown_table
from memcurve_results.bundle import Bundle, write_bundle
from tests.report.crowded_runs import agents_run, load_run
from tests.report.runs import System, make_run
from tests.report.suite_runs import run_of
from tests.scenarios.stage import play

pytestmark = pytest.mark.slow
expect.set_options(timeout=30_000)

HOSTILE = "=\"'></script></svg><img src=x onerror=\"document.title='ran'\"><script>document.title='ran'</script>,&_%"
SYSTEMS = [
    System("keen", bytes_per_event=900, finds_every=1),
    System("lean", bytes_per_event=90, finds_every=3),
    System("plain", bytes_per_event=300),
    System("wasteful", bytes_per_event=2000, finds_every=4),
    System("null", bytes_per_event=0),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    write_bundle(make_run(SYSTEMS, (100, 1000, 10_000)), folder / "bundle")
    (folder / "plain.html").write_text(render_report([Bundle(folder / "bundle")]), encoding="utf-8")
    return folder


@pytest.fixture(scope="module")
def hostile(folder):
    systems = [System("plain"), System(HOSTILE, "w" * 90 + "=1", dies_at=10_000), System("__proto__")]
    curves = make_run(systems, classes=("lexical", HOSTILE), text=HOSTILE + "w" * 200)
    curves.record.notes = [HOSTILE]
    curves.record.cells[1].log_tail = HOSTILE + "w" * 300
    curves.record.cells[1].settings = curves.record.workload.details = {HOSTILE: HOSTILE}
    curves.record.workload.name = HOSTILE
    bars = make_run([System(HOSTILE), *(System("sweep", f"ef={n}") for n in range(11))], [1000], questions=2)
    (folder / "hostile.html").write_text(render_report([curves, bars, agents_run(), load_run()]), encoding="utf-8")
    return curves


@pytest.fixture(scope="module")
def browser(chromium):
    flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def opened(browser, folder):
    """Opens a report at an address. No page may ask for anything else, or complain."""
    seen = SimpleNamespace(pages=[], requests=[], complaints=[])

    def open(address="", name="plain", **options):
        page = browser.new_page(**{"viewport": {"width": 1440, "height": 900}} | options)
        page.on("request", lambda request: seen.requests.append(request.url))
        page.on("console", lambda message: seen.complaints.append(message.text))
        page.on("pageerror", lambda error: seen.complaints.append(str(error)))
        page.goto(f"{(folder / f'{name}.html').as_uri()}#{address}")
        seen.pages.append(page)
        return page

    yield open
    for page in seen.pages:
        page.close()
    assert [url for url in seen.requests if not url.startswith(folder.as_uri())] == seen.complaints == []


def measured(folder, metric, stage, slice="all"):
    with (folder / "bundle/measurements.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if (row["metric"], row["slice"]) == (metric, slice)]
    return {row["system"]: float(row["value"]) for row in rows if row["stage"] == str(stage)}


def column(table, place):
    """By system, the unrounded figures of the rows that are shown."""
    pick = f"row => [row.querySelector('th').innerText.trim(), Number(row.cells[{place}].dataset.value)]"
    return dict(table.locator("tbody tr:visible").evaluate_all(f"rows => rows.map({pick})"))


def saved(page, holder, form):
    holder.locator("mc-save summary").first.press("Enter")
    with page.expect_download() as download:
        holder.get_by_role("button", name=form, exact=True).press("Enter")
    page.keyboard.press("Escape")
    return download.value.path().read_bytes()


def test_without_scripts_the_first_screen_has_the_finding_the_ranking_and_four_curves_in_few_words(opened, folder):
    page = opened(java_script_enabled=False)
    assert "keen clearly leads" in page.locator("h1").inner_text()
    boxes = [chart.bounding_box() for chart in page.locator("mc-chart svg:visible").all()]
    assert len(boxes) == 4 and max(box["y"] + box["height"] for box in boxes) <= 900
    assert len(page.locator("body").inner_text().split()) < 800
    ranking = page.locator(".ranking:visible")
    assert column(ranking, 2) == measured(folder, "recall@10", 10_000)
    assert column(ranking, 3) == measured(folder, "disk_bytes", 10_000)
    assert ranking.locator(".best bdi").all_inner_texts()[:2] == ["1.000", "900 kB"]


def test_a_table_sorts_by_its_figures_from_the_keyboard_and_the_address_keeps_the_order(opened):
    page = opened()
    names, heading = (page.locator(".ranking:visible").locator(part) for part in ("tbody th", "button:text('Disk')"))
    ranked = names.all_inner_texts()
    heading.press("Enter")
    expect(names).to_have_text(["null", "lean", "plain", "keen", "wasteful"])
    heading.press("Enter")
    page.reload()
    expect(names).to_have_text(["wasteful", "keen", "plain", "lean", "null"])
    heading.press("Enter")
    expect(names).to_have_text(ranked)


def test_pointing_at_a_marker_gives_its_value_interval_and_n(opened):
    page = opened()
    page.locator("mc-chart > div .mark-symbol.role-mark").nth(1).locator("path").nth(2).hover()
    expect(page.get_by_role("tooltip")).to_have_text("keen1.00095% interval: 0.862 to 1.00010k events, n = 24")


def test_what_is_chosen_in_explore_is_what_was_measured_and_the_address_brings_it_back(opened, folder):
    page = opened()
    page.get_by_role("link", name="Explore").click()
    explore = page.locator(".explore")
    explore.get_by_label("Question class").select_option("semantic")
    explore.get_by_label("Size", exact=True).select_option("1k events")
    for name in ("wasteful", "null"):
        explore.get_by_role("button", name=name).click()
    assert page.url.endswith("#view=explore&class=semantic&size=1000&systems=keen,lean,plain")
    page.reload()
    chosen = ("keen", "lean", "plain")
    numbers = explore.locator("[data-table=metric]")
    expect(numbers.locator("tbody tr:visible")).to_have_count(3)
    for table, slice in (numbers, "class=semantic"), (explore.locator(".ranking:visible"), "all"):
        assert column(table, 2) == {name: measured(folder, "recall@10", 1000, slice)[name] for name in chosen}
    explore.get_by_label("Metric", exact=True).select_option("disk_bytes")
    expect(explore.locator("[data-part=title]")).to_have_text("Disk")
    assert column(numbers, 1) == {name: measured(folder, "disk_bytes", 100)[name] for name in chosen}
    expect(explore.locator("[data-part=metric] .markers_marks path")).to_have_count(3 * 3)


def test_recall_stands_against_any_cost_with_the_frontier(opened, folder):
    page = opened("view=explore&cost=disk_bytes&size=1000")
    figure = page.locator("[data-part=frontier]")
    expect(figure.locator(".mark-text.role-mark text")).to_have_text(["keen", "lean", "plain"])
    points = list(csv.DictReader(saved(page, figure, "CSV").decode().splitlines()))
    for field, metric in ("value", "recall@10"), ("cost", "disk_bytes"):
        wanted = {name: value for name, value in measured(folder, metric, 1000).items() if name != "null"}
        assert {point["name"]: float(point[field]) for point in points} == wanted


def test_an_address_that_names_nothing_known_shows_the_defaults(opened):
    page = opened("view=explore&run=9&metric=x&class=constructor&size=7&cost=y&systems=z&sort=metric:99:up")
    expect(page.locator("[data-table=metric] tbody tr:visible")).to_have_count(len(SYSTEMS))
    expect(page.locator(".explore mc-chart svg")).to_have_count(2)


def test_a_chart_is_saved_with_its_legend_and_its_caption_apart(opened):
    page = opened()
    figure = page.locator("figure").first
    picture = saved(page, figure, "SVG").decode()
    assert all(f">{words}<" in picture for words in ("Recall@10", "wasteful")) and "Run r1" not in picture
    assert saved(page, figure, "PNG").startswith(b"\x89PNG")
    assert "n = 24" in (said := saved(page, figure, "Caption").decode()) and "Run r1" in said


def test_the_page_saves_a_table_as_the_command_does(opened, hostile):
    page = opened("view=figures", "hostile")
    sheet = page.locator("[data-view=figures] .sheet:has([data-table=summary_10000])").first
    page.locator("details.part summary").first.click()
    files = {name: content for kind in ("csv", "latex") for name, content in render_tables([hostile], kind)}
    assert saved(page, sheet, "CSV") == files["tables/summary_10000.csv"]
    assert saved(page, sheet, "LaTeX") == files["tables/summary_10000.tex"]
    head, *rows = csv.reader(files["tables/summary_10000.csv"].decode().replace("'=", "=").splitlines())
    assert saved(page, sheet, "Markdown").decode() == markdown_table(head, rows) + "\n"


@pytest.mark.parametrize("width", [1440, 390])
def test_in_every_view_hostile_text_stays_text_and_nothing_scrolls_sideways(opened, hostile, width):
    page = opened(name="hostile", viewport={"width": width, "height": 800})
    for tab in page.locator("[data-tab]").all():
        tab.click()
        view = page.locator(f"[data-view={tab.get_attribute('data-tab')}]")
        expect(view).to_be_visible()
        view.locator("details:not([name])").evaluate_all("all => all.forEach(one => one.open = true)")
        if tab.inner_text() in ("Overview", "Explore"):
            view.locator("mc-chart").first.scroll_into_view_if_needed()
            expect(view.locator("mc-chart > div").first).to_be_attached()
        if tab.inner_text() == "Evidence":
            view.locator(".listing button").first.click()
            expect(view.locator(".sides li:visible").first).to_contain_text(HOSTILE)
        assert page.evaluate("document.documentElement.scrollWidth") == width, tab.inner_text()
    assert page.locator("img").count() == 0 and page.title().startswith(HOSTILE)


def test_a_hostile_name_can_be_chosen_through_the_address(opened, hostile):
    page = opened("view=explore&systems=plain", "hostile")
    page.locator(".chooser:visible button", has_text="onerror").click()
    page.reload()
    expect(page.locator("[data-table=metric] tbody th:visible")).to_have_text([HOSTILE, "plain"])


def test_four_runs_print_to_at_most_eight_pages(opened, hostile):
    assert 4 <= len(re.findall(rb"/Type /Page\b", opened(name="hostile").pdf(format="A4"))) <= 8


def chips(page):
    """By name, the counts of the evidence's filters."""
    expect(page.locator(".chips button:visible").first).to_be_visible()
    return {
        name: int(n) for name, _, n in (one.rpartition(" ") for one in page.locator(".chips button").all_inner_texts())
    }


def test_a_score_leads_to_its_misses_whose_counts_are_those_that_were_measured(opened, folder):
    page = opened()
    page.locator(".ranking:visible tr", has_text="lean").get_by_role("link", name="0.333").click()
    found = round(24 * measured(folder, "recall@10", 10_000)["lean"])
    assert chips(page) == {"All": 24, "Missed": 24 - found, "Found": found}
    expect(page.locator(".sides section").last.locator("li p")).to_have_text([f"Note other{n}." for n in range(3)])
    page.locator(".cases").get_by_label("Class").select_option("semantic")
    page.get_by_role("button", name=re.compile("^Missed")).press("Enter")
    page.reload()
    missed = round(12 * (1 - measured(folder, "recall@10", 10_000, "class=semantic")["lean"]))
    expect(page.locator(".listing li")).to_have_count(missed)
    page.get_by_label("Words").fill("NOTE 1")
    expect(page.locator(".listing .title")).to_have_text([f"What was note {n}?" for n in (10, 11, 14, 19)])
    page.locator(".listing button").first.press("ArrowDown")
    expect(page.locator(".case h2")).to_have_text("What was note 11?")


def test_two_systems_are_compared_and_a_question_is_followed_through_the_sizes_on_a_phone(opened):
    page = opened("view=evidence&system=lean&versus=plain&show=ours", viewport={"width": 390, "height": 800})
    counts = {"Found only by plain": 8, "Found only by lean": 4, "By neither": 8, "By both": 4}
    assert chips(page) == {"All": 24, **counts}
    page.get_by_role("button", name="What was note 9?").click()
    expect(page.locator(".sides header")).to_have_text([re.compile("lean.*rank 3"), re.compile("plain.*missed")])
    page.locator(".growth tr", has_text="keen").get_by_role("button").first.click()
    page.reload()
    expect(page.locator(".sides header").first).to_contain_text("keen")
    assert "size=100&" in f"{page.url}&" and page.evaluate("document.documentElement.scrollWidth") == 390


def test_a_systems_page_leads_from_a_class_to_its_questions(opened, folder):
    page = opened()
    page.locator(".ranking:visible").get_by_role("link", name="wasteful").click()
    profile = page.locator(".profile:visible")
    expect(profile.locator("tbody tr")).to_have_count(2)
    scores = {
        name: measured(folder, "recall@10", 10_000, f"class={name}")["wasteful"] for name in ("lexical", "semantic")
    }
    assert column(profile, 1) == scores
    profile.get_by_role("link").first.click()
    assert chips(page)["Found"] == 12 * scores["lexical"]


def test_a_failed_scenario_shows_its_transcript_with_the_failing_step_and_each_source(opened, folder):
    played = play("sqlite-fts", folder, "untrusted_sources")
    run = run_of("safety", {("sqlite-fts", 1): played.system.samples}, kind="scenarios")
    (folder / "safety.html").write_text(render_report([run]), encoding="utf-8")
    page = opened(name="safety")
    page.locator(".ranking:visible td a").first.click()
    failed = [one for one in played.plays.values() if one.verdict() == "failed"]
    assert chips(page)["Failed"] == len(failed)
    check = next(check for check in failed[0].checks() if check.verdict == "failed")
    page.locator(".why button").first.click()
    step = page.locator(".wrong").first
    expect(step).to_be_focused()
    expect(step.locator("h3")).to_have_text(f"Step {check.step} did not pass")
    hits = [hit.text for one in failed[0].retrievals if one.step == check.step for hit in one.hits]
    expect(step.locator("li:has(> b:text('hit ')) p > bdi:not(.from)")).to_have_text(hits)
    sources = {line.source for line in failed[0].transcript.lines if line.source}
    assert len(sources) > 1 and sources <= set(page.locator(".from").all_inner_texts())


def test_a_view_that_is_too_large_to_parse_at_once_is_unpacked_when_it_is_opened(opened, folder, monkeypatch):
    monkeypatch.setattr("memcurve_report.assets._DEFERRED_FROM", 0)
    (folder / "packed.html").write_text(render_report([make_run([System(HOSTILE)], [1000])]), encoding="utf-8")
    page = opened("view=figures", "packed")
    page.locator("details.part summary").first.click()
    expect(page.locator(".figures:visible tbody th").first).to_have_text(HOSTILE)
    page.locator(".figures:visible td a").first.click()
    assert chips(page) == {"All": 24, "Missed": 12, "Found": 12} and page.locator("img").count() == 0
