import random
import re
import resource
import shutil
import time
from contextlib import suppress
from itertools import islice

import psutil
import pytest

from memcurve.errors import CutShortError
from memcurve.home import Home
from memcurve.plans.candidates import resolve_candidates
from memcurve.plans.plan import Plan
from memcurve.progress import Progress
from memcurve.running.resume import resume_run
from memcurve.running.run import run_plan
from memcurve_results.database import StoredRun
from tests.engine import inventory
from tests.lab import PLANTED, QUICK, Lab, planted, wait_until
from tests.models.servers import stand_in
from tests.results.postgres import running_postgres

pytestmark = pytest.mark.slow

SMALL = {"systems": ["sqlite-fts", "recent"], "stages": [100, 300], "queries": 30}


def quality(finished):
    rows = [row for row in finished.rows() if "@" in row["metric"] or row["metric"].startswith("context")]
    return sorted(tuple(value for column, value in row.items() if column != "run") for row in rows)


def sample_counts(finished):
    return {file.name: len(file.read_text().splitlines()) for file in finished.out.glob("*.jsonl")}


def survive_kills(folders, plan, kills, victims):
    """Kills a random part at a random moment of the cells' work, and resumes, so many times."""
    whole, broken, chance = Lab(folders.mktemp("whole")), Lab(folders.mktemp("broken")), random.Random(0)
    unbroken = whole.run(**plan)
    assert unbroken.status == 0, unbroken.output
    # Moments are counted in lines of progress, so that a busy machine does not change how far each attempt gets.
    lines_a_cell = len(re.findall(r"^  \w", unbroken.output, re.MULTILINE)) // len(unbroken.manifest["cells"])
    process = broken.start("run", broken.plan(**plan))
    for lines in [chance.randrange(lines_a_cell + 2) for _ in range(kills)]:
        assert any(line.startswith("[") for line in process.stdout), "the run ended too soon; give it more cells"
        list(islice(process.stdout, lines))
        time.sleep(chance.uniform(0, 0.1))
        with suppress(psutil.NoSuchProcess, IndexError):
            chance.choice(victims(broken)).kill()
            time.sleep(chance.uniform(0, 0.3))
        process.kill()
        broken.finish(process)
        process = broken.start("resume", broken.out)
    resumed = broken.finish(process)
    assert resumed.status == 0, resumed.output
    assert quality(resumed) == quality(unbroken) != []
    assert sample_counts(resumed) == sample_counts(unbroken)
    assert broken.memcurve("verify", broken.out).status == 0
    assert not broken.processes() and not list(broken.folder.glob("home/scratch/*"))


def test_twenty_kills_each_followed_by_resume_give_the_figures_of_an_unbroken_run(tmp_path_factory):
    with stand_in() as upstream:
        plan = SMALL | {
            "systems": ["sqlite-fts", "file-vector"],
            "repeats": 6,
            "models": {"embedder": {"url": upstream.url, "name": "stand-in"}},
        }
        # The controller, the system and the gateway. The shells that clean up after them are spared.
        survive_kills(tmp_path_factory, plan, 20, lambda lab: [p for p in lab.processes() if "sh" not in p.name()])


def test_twenty_kills_leave_no_container(tmp_path_factory, engine):
    before = inventory(engine)
    plan = SMALL | {"launcher": "docker", "repeats": 5}
    survive_kills(tmp_path_factory, plan, 20, lambda lab: [p for p in lab.processes() if "python" in p.name()])
    assert inventory(engine) == before


def test_finished_cells_are_kept_and_a_failed_one_starts_over_with_its_variables(lab):
    gate = lab.folder / "gate"
    entry = planted("gated", transcript=str(gate / "transcript")) | {"env": {"KEY": "planted-secret"}}
    failed = lab.run(**SMALL | {"systems": ["sqlite-fts", entry]})
    kept, run = failed.rows(system="sqlite-fts", repeat=1), failed.manifest["run"]
    assert failed.status == 1 and "planted-secret" in (lab.folder / f"home/plans/{run}.json").read_text()
    gate.mkdir()
    resumed = lab.memcurve("resume", run)
    assert resumed.status == 0, resumed.output
    assert resumed.rows(system="sqlite-fts", repeat=1) == kept
    assert resumed.value("gated", "recall@10", stage=300) > 0 and not resumed.rows(outcome="error")
    assert not list(lab.folder.glob("home/plans/*"))
    assert lab.memcurve("resume", lab.out).status == 0


def test_a_run_is_not_resumed_on_other_events_nor_from_a_strangers_bundle(lab, tmp_path_factory):
    (lab.folder / "events.csv").write_text("text\none\ntwo\n")
    assert lab.run(systems=[planted("broken", fault="drop")], workload="events.csv", stages=None).status == 1
    (lab.folder / "events.csv").write_text("text\none\nthree\n")
    refused = lab.memcurve("resume", lab.out)
    assert refused.status == 2 and "have changed" in refused.output
    refused = Lab(tmp_path_factory.mktemp("other")).memcurve("resume", lab.out)
    assert refused.status == 2 and "was not started in the lab" in refused.output


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs prlimit")
def test_a_run_whose_files_cannot_grow_says_so_and_resumes(lab):
    process = lab.start("run", lab.plan(**SMALL | {"repeats": 2}))
    wait_until(lambda: any(line.startswith("[2/") for line in process.stdout))
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (1, 1))
    cut_short = lab.finish(process)
    assert cut_short.status == 1 and "memcurve resume" in cut_short.output and "Traceback" not in cut_short.output
    assert not lab.processes()
    resumed = lab.memcurve("resume", lab.out)
    assert resumed.status == 0 and "[1/4]" not in resumed.output
    assert lab.memcurve("verify", lab.out).status == 0


def test_a_run_outlives_a_restart_of_its_database(lab, engine):
    with running_postgres(engine) as server:
        (lab.folder / "password").write_text(server.password)
        lab.env |= {
            "MEMCURVE_DATABASE_URL": server.url,
            "MEMCURVE_DATABASE_PASSWORD_FILE": str(lab.folder / "password"),
        }
        process = lab.start("run", lab.plan(**SMALL | {"repeats": 2}))
        wait_until(lambda: any(line.startswith("[2/") for line in process.stdout))
        server.container.kill()
        assert "memcurve resume" in lab.finish(process).output
        server.container.start()
        wait_until(server.answers)
        resumed = lab.memcurve("resume", lab.out)
    assert resumed.status == 0 and "[1/4]" not in resumed.output
    assert lab.memcurve("verify", lab.out).status == 0


@pytest.mark.parametrize("step", ["add_samples", "add_measurements"])
def test_a_cell_whose_last_figures_could_not_be_saved_starts_over(tmp_path, monkeypatch, step):
    save, failures = getattr(StoredRun, step), [OSError("No space left on device")]

    def fail_once(self, *arguments):
        if failures and any(getattr(item, "kind", "stage") == "stage" for item in arguments[-1]):
            raise failures.pop()
        save(self, *arguments)

    monkeypatch.setattr(StoredRun, step, fail_once)
    plan, home = Plan.model_validate({"systems": ["null"], "stages": [50], "options": QUICK}), Home(tmp_path)
    with pytest.raises(CutShortError, match="No space left"):
        run_plan(plan, resolve_candidates(plan, str), home, Progress(), run_id="run")
    resumed = resume_run("run", None, home, Progress())
    assert [row.value for row in resumed.measurements if (row.metric, row.slice) == ("recall@10", "all")] == [0]


def test_a_run_is_not_resumed_once_a_systems_defaults_have_changed(lab):
    folder = shutil.copytree(PLANTED, lab.folder / "system")
    assert lab.run(systems=[{"use": str(folder), "params": {"fault": "drop"}}], repeats=2).status == 1
    (folder / "system.yaml").write_text((folder / "system.yaml").read_text().replace("default: 0", "default: 9"))
    refused = lab.memcurve("resume", lab.out)
    assert refused.status == 2 and "settings of system have changed" in refused.output


def test_two_runs_share_one_home(lab):
    plan = lab.plan(**SMALL)
    folders = [lab.folder / name for name in ("one", "two")]
    one, two = [lab.finish(process) for process in [lab.start("run", plan, "--out", folder) for folder in folders]]
    one.out, two.out = folders
    assert (one.status, two.status) == (0, 0), one.output + two.output
    assert quality(one) == quality(two) and one.manifest["run"] != two.manifest["run"]
