import csv
import json
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from memcurve_report.exports import render_json, render_markdown, render_pictures, render_tables
from memcurve_report.markup import markdown_table
from memcurve_results.bundle import write_bundle
from memcurve_results.database import Database
from memcurve_suites.scaling import views
from tests.compare.sides import memcurve
from tests.evidence.bundles import seal
from tests.report.pages import packed
from tests.report.runs import System, make_run

MARKUP = "<b>x</b> | [a](//b) *c* _d_ `e` $f$ &amp; \\ https://g.example"
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


@pytest.fixture(autouse=True)
def two_charts(monkeypatch):
    """Each takes a good part of a second to draw."""
    topics = [topic for topic in views.topics(10) if topic.name in ("recall", "storage")]
    few = [replace(topic, charts=topic.charts[:1]) for topic in topics]
    monkeypatch.setattr(views, "topics", lambda _: few)


@pytest.fixture
def bundle(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_bundle(make_run([System("mine"), System("frail", dies_at=10_000)]), tmp_path / "bundle")
    (tmp_path / "bundle/report.html").write_text("as it was sealed")
    seal(tmp_path / "bundle")
    return tmp_path / "bundle"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def svg_text(picture):
    return " ".join(text.text for text in ElementTree.fromstring(picture).iterfind(".//{*}text"))


@pytest.mark.slow
def test_each_chart_stands_alone_with_its_legend_data_and_caption(bundle):
    before = contents(bundle)
    assert memcurve("report", bundle, "--format", "svg", "--format", "png,md,pdf", "--format", "json").exit_code == 0
    folder = bundle.parent / "figures-r1"
    assert contents(bundle) == before
    drawn = svg_text((folder / "charts/recall_at_10.svg").read_bytes())
    assert all(part in drawn for part in ("Recall@10", "mine", "frail")) and "Run r1" not in drawn
    for said in ((folder / "charts/recall_at_10.txt").read_text(), (folder / "report.md").read_text()):
        assert all(part in said for part in ("Recall@10", "frail", "n = 24", "Test CPU, 2 cores", "Run r1"))
    assert "frail at 10k events: Missing: stopped at 5,000" in (folder / "charts/disk_bytes.txt").read_text()
    assert "](charts/disk_bytes.svg)" in (folder / "report.md").read_text()
    png = (folder / "charts/disk_bytes.png").read_bytes()
    assert png.startswith(b"\x89PNG") and int.from_bytes(png[16:20]) > 1000
    assert (folder / "charts/disk_bytes.pdf").read_bytes().startswith(b"%PDF")
    with (folder / "charts/disk_bytes.csv").open(newline="") as file:
        points = [(row["system"], row["events"], row["value"]) for row in csv.DictReader(file)]
    assert points[1:3] == [("frail", "10000", ""), ("mine", "1000", "200000.0")]
    (run,) = json.loads((folder / "figures.json").read_text())["runs"]
    assert [point["value"] for point in run["charts"][1]["points"]] == [200_000, None, 200_000, 2_000_000]


@pytest.mark.slow
def test_pictures_are_the_same_each_time_and_several_runs_keep_apart():
    runs = [make_run([System("mine")], (1000,)) for _ in range(2)]
    runs[1].record.run = "../r2"
    files = dict(render_pictures(runs, "svg"))
    assert {name.rpartition("/")[0] for name in files} == {"charts", "charts/r1", "charts/___r2"}
    assert dict(render_pictures(runs[:1], "svg"))["charts/disk_bytes.svg"] == files["charts/r1/disk_bytes.svg"]


def test_markdown_names_the_law_of_each_curve():
    assert "| mine | linear | +200 B per event" in render_markdown(
        [make_run([System("mine")], (10, 100, 1000, 10_000))]
    )


@pytest.mark.slow
def test_a_bundles_report_is_never_replaced_by_another(bundle):
    before = contents(bundle)
    for out in ([], ["--out", bundle / "report.html"]):
        assert "stays as it is" in memcurve("report", bundle, *out).output
        after = contents(bundle)
        assert b"<html" in after.pop("report-again.html") and after == before
    (bundle / "report-again.html").replace(bundle / "report.html")
    assert memcurve("report", bundle).output == f"Report: {bundle / 'report.html'}\n"


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        ("--format gif", "no format 'gif'"),
        ("--format svg --out chart.svg", "Name a folder"),
        ("--format json --out bundle/manifest.json", "part of a bundle"),
        ("--format md --out bundle/manifest.json/below", "a place that you can write"),
    ],
)
def test_what_cannot_be_written_is_refused(bundle, arguments, told):
    before, ended = contents(bundle), memcurve("report", bundle, *arguments.split())
    assert (ended.exit_code, told in ended.output, contents(bundle)) == (2, True, before)


def test_a_files_suffix_gives_the_format(bundle):
    memcurve("report", bundle, "--out", "new/figures.md")
    assert (bundle.parent / "new/figures.md").read_text().startswith("# memcurve run r1")


@pytest.mark.slow
def test_a_users_text_stays_text():
    run = make_run([System("=cmd()", "a=$x$<b>\x07")], classes=(MARKUP,))
    run.record.notes.append(f"one\n# {MARKUP}")
    tokens = [token for block in MARKDOWN.parse(render_markdown([run])) for token in block.children or []]
    assert all(token.type == "text" or token.content.startswith("memcurve run --system NAME") for token in tokens)
    assert {MARKUP, f"Note: one # {MARKUP}"} <= {token.content for token in tokens}
    files = dict(render_pictures([run], "svg"))
    assert "=cmd()" in svg_text(files["charts/disk_bytes.svg"])
    assert "=cmd() is =cmd() (a=$x$<b>\ufffd)." in files["charts/disk_bytes.txt"].decode()
    assert b"r1,'=cmd()," in files["charts/disk_bytes.csv"]
    assert MARKUP in json.loads(render_json([run]))["runs"][0]["manifest"]["notes"][0]


def test_an_address_does_not_become_a_link():
    assert r"https\://a.example www\.b.example snake_case" in markdown_table(
        ["https://a.example www.b.example snake_case"], []
    )


@pytest.mark.slow
def test_a_run_without_text_is_shown_without_it_from_the_database_too(tmp_path, monkeypatch):
    monkeypatch.setenv("MEMCURVE_HOME", str(tmp_path))
    with Database.at(tmp_path / "results.sqlite") as database:
        for name, no_text in ("open", False), ("private", True):
            run = make_run([System("mine")], (1000,), classes=("canary",), text="canary")
            run.record.run = name
            run.record.plan |= {"no_text": no_text, "systems": [{"name": "mine", "use": "mine"}]}
            stored = database.create_run(run.record)
            stored.add_samples(1, [sample for _, sample in run.taken])
            stored.add_measurements([replace(row, run=name) for row in run.rows])
    for name in ("open", "private"):
        assert memcurve("report", name, "--format", "html,md,json", "--out", tmp_path / name).exit_code == 0
        assert [b"canary" in content for content in contents(tmp_path / name).values()] == [name == "open"] * 3
        page = (tmp_path / name / "report.html").read_text()
        assert ("canary" in json.dumps([packed(page, "charts"), packed(page, "explore")])) == (name == "open")


def test_each_table_is_written_for_a_spreadsheet_and_for_latex_with_its_caption_apart():
    run = make_run([System("=a_b&c"), System("[d]", finds_every=24)], (1000,))
    files = {name: content.decode() for kind in ("csv", "latex") for name, content in render_tables([run], kind)}
    rows = list(csv.reader(files["tables/headline.csv"].splitlines()))
    assert [row[:2] for row in rows] == [["System", "Rank"], ["'=a_b&c", "1"], ["[d]", "2"]]
    assert "\n=a\\_b\\&c & 1 & 0.500 (" in (latex := files["tables/headline.tex"]) and "\n{[}d{]} & 2" in latex
    assert "Run r1" in files["tables/headline.txt"] and "Run r1" not in latex
