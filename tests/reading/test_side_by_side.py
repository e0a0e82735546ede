"""Calls side by side give what one at a time would."""

import threading
from functools import partial

import pytest

from benchmarks.slow_model import SlowModel
from memcurve.home import Home
from memcurve.plans.candidates import resolve_candidates
from memcurve.plans.source import checked_plan
from memcurve.progress import Progress
from memcurve.running.question_file import write_questions
from memcurve.running.run import run_plan
from memcurve_suites.common.side_by_side import results


def test_results_keep_their_order_and_a_slow_job_holds_up_no_other():
    last_ran = threading.Event()
    jobs = [lambda: 0, lambda: last_ran.wait(30) and 1, *(partial(int, n) for n in range(2, 9))]
    assert list(results([*jobs, lambda: last_ran.set() or 9], lambda: 2)) == list(range(10))


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
def test_after_an_error_every_job_that_ran_still_gives_its_result(error):
    ran, given = [], []

    def job(number):
        if number == 20:
            raise error
        ran.append(number)
        return number

    with pytest.raises(error):
        given.extend(results((partial(job, number) for number in range(1000)), lambda: 8))
    assert given == sorted(ran) and 20 <= len(given) < 100


def test_no_more_jobs_run_than_results_are_wanted():
    ran, given = [], []
    given.extend(results((partial(ran.append, n) for n in range(99)), lambda: 64, lambda: 30 - len(given)))
    assert len(ran) == 30


@pytest.mark.slow
def test_a_reading_has_the_same_figures_at_any_concurrency_and_its_latency_says_which(tmp_path):
    def rows(**reading):
        written = {"systems": ["gold-evidence"], "stages": [300], "queries": 30, "options": {"reading": reading}}
        plan = checked_plan(written | {"models": {"reader": f"slow={model.url}"}}, tmp_path)
        run = run_plan(plan, resolve_candidates(plan, str), Home(tmp_path), Progress())
        return {(row.metric, row.slice): row for row in run.measurements}

    with SlowModel(0.05) as model:
        alone, together = rows(parallel=1), rows()
    differing = {metric for (metric, part), row in alone.items() if row.value != together[metric, part].value}
    assert differing == {"reader_ms_p50", "reader_ms_p95", "chat_s"} and alone["answer_accuracy", "all"].value
    for metric in differing:
        calls = together[metric, "all"].facts.concurrency
        assert calls > alone[metric, "all"].facts.concurrency == 1
        assert f"up to {calls} calls at once" in together[metric, "all"].note


@pytest.mark.slow
def test_the_same_questions_are_written_for_the_same_calls_at_any_concurrency(tmp_path):
    (tmp_path / "events.csv").write_text("text\n" + "".join(f"Box {n} is kept in room {n + 70}.\n" for n in range(60)))

    def written(parallel):
        given = {"systems": ["null"], "workload": "events.csv", "options": {"reading": {"parallel": parallel}}}
        plan = checked_plan(given | {"models": {"reader": f"slow={model.url}"}}, tmp_path)
        made = write_questions(plan, 12, tmp_path / f"{parallel}.jsonl", Home(tmp_path / "home"), Progress())
        return made.rows, made.usage.paid.calls

    with SlowModel(0.03) as model:
        alone = written(1)
        assert written(64) == alone and len(alone[0]) == 12 and model.most > 1
