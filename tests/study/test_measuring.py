import json
from dataclasses import replace
from pathlib import Path

import pytest

from memcurve.errors import InputError
from memcurve_results.bundle import Bundle, write_bundle
from study.layout import Study
from study.measuring.keeping import Scrubber
from study.measuring.running import Runner, run_memcurve
from tests.evidence.bundles import reseal, seal
from tests.report.runs import System
from tests.study.studies import PLAN, keep_run, make_study, publishable_run


class StandInLab:
    """In place of the command line: each part's next run ends as `endings` say, and else well."""

    def __init__(self, **endings):
        self.endings, self.calls = endings, []

    def __call__(self, command, *arguments):
        name = Path(arguments[-1]).name
        self.calls.append((command, name))
        status = self.endings.pop(name, 0)
        if command != "data" and status != 2:
            run = publishable_run(System("quick", dies_at=1000 if status == 1 else None))
            run.record.state = {0: "done", 1: "failed", 130: "cancelled"}[status]
            write_bundle(run, Path(arguments[-1]))
            seal(Path(arguments[-1]))
        return status


def measure(study, lab, **settings):
    runner = Runner(memcurve=lab, **{"is_clean": lambda: True} | settings)
    runner.measure(study.parts)
    return runner


def states(study):
    return [part.state for part in study.parts]


def test_parts_run_in_order_and_only_once(tmp_path):
    study, lab = make_study(tmp_path, "b", "a"), StandInLab()
    measure(study, lab)
    measure(study, lab)
    assert lab.calls == [("run", "b"), ("run", "a")] and states(study) == ["measured"] * 2
    assert {path.name for path in study.parts[0].kept.iterdir()} == {"manifest.json", "measurements.csv", "plan.yaml"}


def test_it_goes_on_after_parts_that_fail_and_tries_them_again_next_time(tmp_path):
    study, lab = make_study(tmp_path, "a", "b", "c"), StandInLab(a=1, b=2)
    runner = measure(study, lab)
    assert runner.failed == ["a", "b"] and "quick did not finish" in runner.outcomes["a"]
    assert states(study) == ["not yet measured", "not yet measured", "measured"]
    assert not measure(study, lab).failed and lab.calls[3:] == [("resume", "a"), ("run", "b")]


def test_a_failure_is_published_on_request_without_another_try(tmp_path):
    study, lab = make_study(tmp_path, "a"), StandInLab(a=1)
    measure(study, lab)
    measure(study, lab, keep_failed=True)
    (cell,) = Bundle(study.parts[0].kept).manifest().cells
    assert len(lab.calls) == 1 and (cell.state, cell.log_tail) == ("error", "")


def test_an_interruption_ends_it_and_is_resumed_unless_the_plan_has_changed(tmp_path):
    study, lab = make_study(tmp_path, "a", "b"), StandInLab(a=130, b=130)
    for _ in study.parts:
        with pytest.raises(KeyboardInterrupt):
            measure(study, lab)
    study.parts[1].plan.write_text(PLAN + "seed: 1\n")
    measure(study, lab)
    assert lab.calls == [("run", "a"), ("resume", "a"), ("run", "b"), ("run", "b")]


def test_a_changed_plan_is_noticed_but_a_comment_is_no_change(tmp_path):
    study, lab = make_study(tmp_path, "a", "b"), StandInLab()
    measure(study, lab)
    study.parts[0].plan.write_text("# A comment.\n" + PLAN)
    study.parts[1].plan.write_text(PLAN + "seed: 1\n")
    assert states(study) == ["measured", "measured with an earlier plan"]
    measure(study, lab)
    assert lab.calls[2:] == [("run", "b")] and states(study) == ["measured"] * 2


def test_nothing_starts_from_uncommitted_code(tmp_path):
    lab = StandInLab()
    runner = measure(make_study(tmp_path, "a"), lab, is_clean=lambda: False)
    assert not lab.calls and "Commit your changes" in runner.outcomes["a"]


def test_a_part_whose_data_set_cannot_be_fetched_fails_with_the_remedy(tmp_path):
    study, lab = make_study(tmp_path, "a"), StandInLab(locomo=1)
    study.parts[0].plan.write_text(PLAN + "workload: locomo\n")
    assert "locomo10.json" in measure(study, lab).outcomes["a"] and lab.calls == [("data", "locomo")]


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda manifest: setattr(manifest.software, "dirty", True), "clean commit"),
        (lambda manifest: setattr(manifest.cells[0], "verified", "client only"), "only real systems"),
        (lambda manifest: setattr(manifest.cells[0], "state", "interrupted"), "not finished"),
        (lambda manifest: manifest.plan.update(workload="locomo"), "no_text"),
    ],
)
def test_a_run_that_may_not_be_published_is_not_kept(tmp_path, spoil, reason):
    (part,), run = make_study(tmp_path, "a").parts, publishable_run()
    spoil(run.record)
    with pytest.raises(InputError, match=reason):
        keep_run(part, run)
    assert not part.kept.exists()


def test_kept_rows_are_the_runs_own_but_for_places_and_most_slices_by_age(tmp_path):
    (part,), run = make_study(tmp_path, "a").parts, publishable_run()
    run.rows[0] = replace(run.rows[0], note="it could not open /srv/lab/data")
    run.record.cells[0].note = "it could not reach https://packages.example.org/simple"
    keep_run(part, run)
    wanted = [row for row in run.rows if "age=" not in row.slice or row.metric == "recall@10"]
    assert len(wanted) < len(run.rows)
    assert Bundle(part.kept).measurements() == [replace(wanted[0], note="it could not open (left out)"), *wanted[1:]]
    assert Bundle(part.kept).manifest().cells[0].note == "it could not reach (left out)"


@pytest.mark.parametrize("place", ["/home/ada/x.db", "~/lab/runs", "mirror.example.com", "10.1.2.3", "ada", "box-7"])
def test_a_note_loses_what_tells_where_it_was_written(place):
    assert Scrubber(["ada", "box-7"]).note(f"It failed at {place}.") == "It failed at (left out)."


@pytest.mark.parametrize(
    "text",
    ["POST /v1/retrieve answered 500", "component=pulsar/tg/flow/x", "HuggingFaceTB/SmolLM2-135M", "adapter 1.2.3"],
)
def test_what_only_looks_like_a_place_stays(text):
    assert Scrubber(["ada"]).note(text) == text


def test_an_unknown_part_and_an_unlisted_plan_are_refused(tmp_path):
    with pytest.raises(InputError, match="Did you mean agents"):
        make_study(tmp_path, "agents").choose(["agent"])
    (tmp_path / "plans/study/extra.yaml").write_text(PLAN)
    with pytest.raises(InputError, match=r"extra\.yaml belongs to no part"):
        Study(tmp_path)


@pytest.mark.slow
def test_a_real_run_is_kept_without_its_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("MEMCURVE_HOME", str(tmp_path / "home"))
    study = make_study(tmp_path, "a")

    def as_if_committed(*arguments):
        status, path = run_memcurve(*arguments), study.parts[0].run / "manifest.json"
        manifest = json.loads(path.read_text())
        manifest["software"]["dirty"] = False
        path.write_text(json.dumps(manifest))
        reseal(path.parent)
        return status

    assert not measure(study, as_if_committed).failed
    kept = study.parts[0].kept
    assert any(row.metric == "ram_idle_bytes" and row.value for row in Bundle(kept).measurements())
    assert not any(tmp_path.name in path.read_text() for path in kept.iterdir())
