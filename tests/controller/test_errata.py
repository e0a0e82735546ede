import json

import pytest
from typer.testing import CliRunner

from memcurve.bundles.errata import read_errata
from memcurve.cli import app
from memcurve.errors import InputError
from memcurve_analysis.errata import rescore
from memcurve_analysis.reading.samples import PassSample, VerdictSample
from memcurve_analysis.samples import StageSample
from tests.analysis.test_figures import SUBJECT
from tests.lab import ROOT, Lab
from tests.reading.asked import GOLD, answer, task

HASH = "ab" * 32


def rescored(replies, listed, *more):
    """The key of every question is Porto."""
    answers = [answer(reply, task(GOLD, question_id=f"q{at}"), place=at) for at, reply in enumerate(replies)]
    ends = [PassSample(stage=10, role="reader", model="parrot", questions=len(replies))]
    samples = [*answers, *ends, *more, StageSample(stage=10, agents=1, events=10)]
    return {row.whole.metric: row for row in rescore(SUBJECT, samples, listed)}


def test_true_answers_to_wrong_keys_reach_the_ceiling_and_score_in_full_without_them():
    row = rescored(["Porto", "Porto", "Porto", "Braga"], {"q3"})["answer_accuracy"]
    assert (row.whole.value, row.whole.n, row.rest.value, row.rest.n) == (0.75, 4, 1, 3)
    assert (row.ceiling, row.above_ceiling) == (0.75, False)


def test_agreeing_with_wrong_keys_is_flagged_where_no_partial_credit_explains_it():
    rows = rescored(["Porto"] * 4, {"q3"})
    assert {metric for metric, row in rows.items() if row.above_ceiling} == {"answer_accuracy", "exact_match"}


def test_a_judges_score_has_a_ceiling_too():
    verdicts = [VerdictSample(stage=10, place=place, accepted=True) for place in (0, 1)]
    decoy = VerdictSample(stage=10, place=1, decoy="vague", accepted=False)
    end = PassSample(stage=10, role="judge", model="parrot", questions=2)
    row = rescored(["Porto", "Braga"], {"q1"}, *verdicts, decoy, end)["judge_accuracy"]
    assert (row.whole.value, row.rest.n, row.ceiling, row.above_ceiling) == (1, 1, 0.5, True)


def test_with_every_question_listed_there_is_no_score_rather_than_zero():
    assert rescored(["Porto"], {"q0"})["answer_accuracy"].rest.value is None


def test_versions_and_ids_stay_as_they_are_written(tmp_path):
    (path := tmp_path / "errata.yaml").write_text(f"name: 1.10\nsha256: {HASH}\nquestions: [conv-26#3, 007, 1e043500]")
    errata, _ = read_errata(path)
    assert (errata.name, errata.questions) == ("1.10", ["conv-26#3", "007", "1e043500"])


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "Write the keys"),
        (f"sha256: {HASH}\nquestions: [q1]", "name: Field required"),
        ("name: a\nsha256: ab\nquestions: [q1]", "sha256: "),
        (f"name: a\nsha256: {HASH}\nquestions: []", "questions: "),
        (f"name: a\nsha256: {HASH}\nquestions: [q1]\nquestions: [q2]", "line 4"),
    ],
)
def test_a_list_that_will_not_do_is_refused_at_its_place(text, said, tmp_path):
    (path := tmp_path / "errata.yaml").write_text(text)
    with pytest.raises(InputError, match=said):
        read_errata(path)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    files = {"workload": ROOT / "examples/own-data/events.csv", "questions": ROOT / "examples/own-data/questions.csv"}
    whole = {"stages": None, "queries": None, "models": {"reader": "scripted"}}
    run = Lab(tmp_path_factory.mktemp("lab")).run(systems=["sqlite-fts"], **whole, **{k: str(files[k]) for k in files})
    assert run.status == 0, run.output
    return run


def errata(run, questions, **changes):
    listed = {"name": "mine 1", "sha256": run.manifest["workload"]["details"]["questions_sha256"]}
    (path := run.out.parent / "errata.json").write_text(json.dumps(listed | {"questions": questions} | changes))
    return CliRunner().invoke(app, ["errata", str(run.out), str(path)])


@pytest.mark.slow
def test_the_command_gives_the_published_score_beside_that_without_the_listed_questions(finished):
    published = finished.row("sqlite-fts", "answer_accuracy")
    value, n = float(published["value"]), int(published["n"])
    assert f"{value:.3f} (n = {n}); without them" in errata(finished, ["q1"]).output
    asked = {json.loads(line)["question_id"] for line in (finished.out / "answers.jsonl").read_text().splitlines()}
    every_other = errata(finished, sorted(asked - {"q1"}))
    assert value > 1 / n and every_other.exit_code == 1
    assert f"(n = 1); ABOVE the ceiling of {1 / n:.3f}" in every_other.output


@pytest.mark.slow
def test_a_list_for_another_file_or_with_an_unknown_id_is_refused(finished):
    other, unknown = errata(finished, ["q1"], sha256=HASH), errata(finished, ["q1", "q999"])
    assert other.exit_code == 2 and "Use a list that was made for them" in other.output
    assert unknown.exit_code == 2 and "did not ask 'q999'" in unknown.output


@pytest.mark.slow
def test_a_run_on_short_histories_says_in_its_measurements_that_recall_is_vacuous(finished):
    assert finished.value("sqlite-fts", "vacuous_share") == finished.value("sqlite-fts", "chance_recall") == 1
