import json

import pytest
from markdown_it import MarkdownIt

from memcurve import compare
from memcurve_results.bundle import write_bundle
from tests.compare.sides import memcurve
from tests.evidence.bundles import seal
from tests.report.runs import System, make_run

MARKUP = "<b>x</b>|[a](//b)\x1b[31m"
RUNS = {
    "one": [System("mine")],
    "re:named": [System("next", finds_every=4)],
    "two": [System("mine"), System("other", finds_every=4)],
    "tuned": [System("other", "ef=9"), System("mine")],
    "sweep": [System("mine", "at=a:1"), System("mine", f"at={MARKUP}", dies_at=1000)],
}


@pytest.fixture(scope="module")
def bundles(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundles")
    for name, systems in RUNS.items():
        write_bundle(make_run(systems, (1000,)), folder / name)
        seal(folder / name)
    return folder


@pytest.fixture(autouse=True)
def beside_the_bundles(bundles, monkeypatch):
    monkeypatch.chdir(bundles)
    monkeypatch.setenv("MEMCURVE_HOME", str(bundles / "home"))


@pytest.mark.parametrize(
    ("arguments", "pairs"),
    [
        ("one re:named", ["mine next"]),
        ("one:mine re:named:next", ["mine next"]),
        ("two:other two:mine", ["other mine"]),
        ("mine other --run two", ["mine other"]),
        ("two tuned", ["mine mine", "other otheref=9"]),
        ("two one:mine", ["mine mine"]),
        ("one sweep:mine:at=a:1", ["mine mineat=a:1"]),
    ],
)
def test_systems_are_paired_as_one_would_expect(arguments, pairs):
    found = json.loads(memcurve("compare", *arguments.split(), "--format", "json").stdout)
    assert [f"{c['a']['system']} {c['b']['system']}{c['b']['params']}" for c in found["comparisons"]] == pairs
    assert found["passed"] is None and not found["only_in_a"]


@pytest.mark.parametrize(
    ("arguments", "status", "told"),
    [
        ("one re:named", 0, "worse"),
        ("one one --fail-on recall@10:-0.02,mrr@10:0 --fail-on disk_bytes:+1% --stage 1k", 0, "passed: 3 of 3"),
        ("one re:named --fail-on recall@10:-0.02", 1, "Gate failed"),
        ("two one --fail-on recall@10:-0.02", 1, "Only A has other"),
        ("one two --fail-on recall@10:-0.02", 0, "Only B has other"),
        ("two re:named", 2, "A has mine, other, and B has next"),
        ("one sweep", 2, "A:SYSTEM B:SYSTEM"),
        ("one two:othr", 2, "Did you mean other?"),
        ("one nowhere", 2, "There is no run 'nowhere'"),
        ("one one --fail-on speed:+5%", 2, "no metric 'speed'"),
        ("one one --stage soon", 2, "--stage: 'soon' is no count"),
        ("one one --format xml", 2, "no format 'xml'"),
    ],
)
def test_the_exit_status_says_what_was_found(arguments, status, told):
    ended = memcurve("compare", *arguments.split())
    assert (ended.exit_code, told in ended.output) == (status, True), ended.output


def test_a_users_text_stays_text():
    arguments = "compare", "one", f"sweep:mine:at={MARKUP}", "--fail-on", "recall@10<0.1"
    page = MarkdownIt("commonmark").enable("table").render(memcurve(*arguments, "--format", "md").stdout)
    assert "&lt;b&gt;x&lt;/b&gt;|[a](//b)" in page and "<td>recall@10&lt;0.1</td>" in page
    terminal = memcurve(*arguments).stdout
    assert "<b>x</b>|[a](//b)" in terminal and "\x1b" not in terminal + page


def test_every_format_has_rows_by_class_and_the_questions_lost():
    (found,) = json.loads(memcurve("compare", "one", "re:named", "--format", "json").stdout)["comparisons"]
    lost = {one["slice"]: one["lost"] for one in found["figures"] if one["metric"].startswith("recall@10")}
    assert lost["all"] == lost["class=lexical"] + lost["class=semantic"] == 6
    assert [(one["question_id"], one["result"]) for one in found["questions"]] == [
        (f"q{number}", "lost") for number in range(2, 24, 4)
    ]
    assert len(compare("one", "re:named").questions()) == 6
    for format in "table", "markdown":
        told = memcurve("compare", "one", "re:named", "--format", format).stdout.replace("\\", "")
        assert "recall@10[class=semantic]" in told and "lost and won: 5 of 6" in told
