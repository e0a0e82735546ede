import pytest

from memcurve_report.exports import render_markdown, render_pictures
from memcurve_report.findings.charts import pictures
from memcurve_report.findings.markdown import findings_markdown
from tests.report.findings.rows import BARE_DISK, DISK, RECALL, findings, made
from tests.report.pages import render, text
from tests.report.runs import Run, System, make_run


@pytest.fixture(scope="module")
def run():
    systems = [System("lean", state_bytes=9000), System("keen", bytes_per_event=900, finds_every=1)]
    return make_run(systems, (100, 1000, 10_000, 100_000), repeats=3, questions=12)


@pytest.mark.slow
def test_a_report_answers_each_question_with_one_chart(run):
    answers = render(run).find(".//section[@id='questions']")
    assert "by 10.0 in lean (linear)" in text(answers) and "Not answered: question 8." in text(answers)
    said = [one for one in answers.iter("div") if one.get("class") == "finding"]
    assert [len(list(one.iter("figure"))) for one in said] == [1] * 11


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
