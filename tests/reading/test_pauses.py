"""A reading that cannot finish at first, and what takes it up."""

import json
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from memcurve.home import Home
from memcurve.plans.candidates import resolve_candidates
from memcurve.plans.kept import has_kept_plan
from memcurve.plans.source import checked_plan
from memcurve.progress import Progress
from memcurve.remote.status import describe
from memcurve.running.read_again import read_again
from memcurve.running.run import run_plan
from memcurve_analysis.comparison.changes import find_change
from memcurve_analysis.comparison.sides import Side
from memcurve_analysis.reading.metrics import JUDGE_METRICS
from memcurve_analysis.reading.samples import PassSample
from memcurve_results.privacy import as_published
from memcurve_results.queue import Job
from tests.models.chat_upstream import KEY, MODEL, chat_upstream, error
from tests.reading.asked import GOLD, answer, task

TRIAL, QUESTIONS = "Say OK.", 20


class Outage:
    """While it lasts, the server loses its seventh prompt, still answers a few that came with it, and then no more."""

    def __init__(self, upstream):
        self.lasts, self.answered = True, Counter()
        self._lost, self._reply_to = None, upstream.reply_to
        upstream.reply_to = self.reply_to

    def reply_to(self, path, headers, body):
        prompt = body["messages"][-1]["content"]
        if self._lost is None and len(self.answered) == 6:
            self._lost = prompt
        if self.lasts and (prompt == self._lost or len(self.answered) >= 12):
            return error(503, "down for repairs")
        self.answered[prompt] += 1
        return self._reply_to(path, headers, body)


@pytest.mark.slow
@pytest.mark.parametrize("parallel", [1, 4])
def test_an_outage_pauses_the_reading_and_resume_pays_for_no_answer_twice(lab, parallel):
    with chat_upstream() as upstream:
        outage, lab.env["PROVIDER_KEY"] = Outage(upstream), KEY
        paused = lab.run(
            systems=["gold-evidence"],
            stages=[300],
            queries=QUESTIONS,
            models={"reader": {"name": MODEL, "url": upstream.url, "key_env": "PROVIDER_KEY"}},
            options={"reading": {"mode": "plain", "parallel": parallel}},
        )
        assert paused.status == 1 and "503" in paused.output, paused.output
        assert paused.row("gold-evidence", "answer_accuracy")["outcome"] == "stopped"
        kept = (paused.out / "answers.jsonl").read_text().splitlines()
        assert 5 <= len(kept) == len(outage.answered) - 1 < QUESTIONS
        outage.lasts = False
        run = lab.memcurve("resume", lab.out)
    assert run.status == 0, run.output
    assert outage.answered.pop(TRIAL) == 2 and list(outage.answered.values()) == [1] * QUESTIONS
    paid = run.manifest["chat_spending"]["paid"]
    assert all(paid[key] == upstream.count[key] for key in ("calls", "prompt_tokens", "completion_tokens"))
    answers = list(map(json.loads, (run.out / "answers.jsonl").read_text().splitlines()))
    assert run.value("gold-evidence", "chat_calls") == len(answers) == QUESTIONS
    assert run.value("gold-evidence", "chat_prompt_tokens") == sum(answer["prompt_tokens"] for answer in answers)


@pytest.fixture(scope="module")
def paused(tmp_path_factory):
    """The first cell's larger budget does not fit the window, and the cap pauses the second cell's reading."""
    home = Home(tmp_path_factory.mktemp("home"))
    written = {
        "suite": "budget",
        "systems": ["gold-evidence", "no-memory"],
        "stages": [100],
        "queries": 5,
        "models": {"reader": {"name": "scripted", "window": 3000}, "cap": {"calls": 8}},
        "options": {"budget": {"budgets": [500, 4000], "controls": []}},
    }
    plan = checked_plan(written, home.root)
    return home, run_plan(plan, resolve_candidates(plan, str), home, Progress())


def outcomes(result):
    return [row.outcome for row in result.measurements if (row.metric, row.slice) == ("answer_accuracy", "all")]


@pytest.mark.slow
def test_read_finishes_a_paused_run_and_the_passes_that_a_larger_window_now_holds(paused):
    home, first = paused
    assert first.manifest.state == "failed" and outcomes(first) == ["ok", "unsupported", "stopped", "stopped"]
    models = {"reader": {"name": "scripted", "window": 8000}, "cap": {"calls": 100}}
    given = checked_plan({"systems": ["null"], "models": models}, home.root)
    again = read_again(first.manifest.run, given, None, None, home, Progress())
    assert outcomes(again) == ["ok"] * 4
    assert again.manifest.state == "done" and not has_kept_plan(home, first.manifest.run)
    assert list(again.manifest.chat_models) == ["reader"] and "chat" not in again.manifest.plan["models"]


@pytest.mark.slow
def test_the_server_gives_a_paused_reading_as_the_reason(paused):
    manifest = paused[1].manifest
    job = Job(
        run=manifest.run,
        state="failed",
        submitted=datetime.now(UTC),
        systems=[],
        progress={"warnings": ["An earlier note.", "The reading is paused."]},
        cancelling=False,
        reason="",
        bad_input=False,
    )
    assert describe(job, manifest).reason == "The reading is paused."


@pytest.mark.slow
@pytest.mark.parametrize(("path", "shown"), [("/models/acme-secret", "(left out)"), (None, "acme-secret")])
def test_without_text_a_pass_does_not_name_the_folder_of_its_model(paused, path, shown):
    class Record:
        def manifest(self):
            plan = {"no_text": True, "models": {"reader": {"name": "acme-secret", "path": path}}}
            return paused[1].manifest.model_copy(update={"plan": paused[1].manifest.plan | plan})

        def samples(self, kind):
            yield 1, PassSample(stage=100, role="reader", model="acme-secret", questions=5)

    assert [end.model for _, end in as_published(Record()).samples("pass")] == [shown]


@pytest.mark.slow
@pytest.mark.parametrize(("other", "verdict"), [("strict", "identical"), ("lenient", "cannot tell")])
def test_the_scores_of_two_judges_are_not_compared(paused, other, verdict):
    manifest, metric = paused[1].manifest, JUDGE_METRICS[0]
    read = (row for row in paused[1].measurements if (row.metric, row.slice) == ("answer_accuracy", "all"))
    row = replace(next(read), metric=metric.name)

    def judged_by(model):
        judged = manifest.model_copy(update={"judge": manifest.reader.model_copy(update={"model": model})})
        return Side(judged, row.system, row.params, [row], [])

    assert find_change(judged_by("strict"), judged_by(other), row.stage, metric.name, metric).verdict == verdict


@pytest.mark.slow
def test_a_systems_own_parameter_named_budget_does_not_hide_its_answers_from_a_comparison(paused):
    manifest = paused[1].manifest.model_copy(deep=True)
    manifest.plan["suite"], manifest.cells[0].params = "scaling", "budget=mid"
    asked = task(GOLD)
    side = Side(manifest, "gold-evidence", "budget=mid", [], [(1, asked.query), (1, answer("Porto", asked))])
    assert side.scores("answer_accuracy", 10) == {0: 1}
