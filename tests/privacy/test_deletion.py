from datetime import UTC, datetime

import pytest
import sqlalchemy as sa

from memcurve.home import Home
from memcurve.progress import Progress
from memcurve.upkeep.cleaning import Cleaning
from memcurve.upkeep.deletion import delete_runs, note_uploads, wipe_if_owed
from memcurve_analysis.manifest import Manifest, WorkloadRecord
from memcurve_analysis.samples import StageSample
from memcurve_models.cache import forget_run
from memcurve_models.settings import EmbedderSettings
from memcurve_results import schema
from tests.lab import QUICK
from tests.models.servers import running_gateway, stand_in
from tests.privacy.canary import CANARY, ECHOES, holding_canary, labelled_csv
from tests.results.postgres import running_postgres
from tests.server.servers import idle_api


@pytest.fixture
def api(tmp_path):
    with idle_api(tmp_path) as client:
        yield client


def store_run(database, run, note=""):
    manifest = Manifest(
        run=run,
        state="done",
        started=datetime.now(UTC),
        memcurve="0",
        plan={"suite": "scaling"},
        workload=WorkloadRecord(name=note, kind="user", agents=1),
        tokenizer="",
        machine={},
        cells=[],
    )
    database.create_run(manifest).add_samples(1, [StageSample(stage=1, agents=1, events=1, note=note)])


def post_with_upload(api):
    upload = api.post("/v1/workloads", params={"name": "events.csv"}, content=f"text\n{CANARY}\n").json()["id"]
    plan = {"systems": ["null"], "workload": upload, "options": QUICK | {"plant": False}}
    return api.post("/v1/runs", json=plan).json()["id"], upload


@pytest.mark.slow
def test_deleting_leaves_no_byte_of_a_run_in_the_home_and_names_its_bundle(lab):
    home = Home(lab.folder / "home")
    with stand_in() as model:
        finished = lab.run(
            systems=[ECHOES[1], "file-vector"],
            stages=[30, 40],
            models={"embedder": {"url": model.url, "name": "tiny"}},
            **labelled_csv(lab.folder),
        )
    run = finished.manifest["run"]
    home.bundle(run).mkdir(parents=True)
    (home.bundle(run) / "report.html").write_text(CANARY)
    with home.open_database() as database:
        store_run(database, "other")
        assert holding_canary(home.root) >= {"results.sqlite", "report.html", f"{run}.json"}

        refused = lab.memcurve("delete", run, "../out")
        assert refused.status == 2 and "There is no run '../out'" in refused.output
        deleted = lab.memcurve("delete", run)

        assert deleted.status == 0 and str(lab.out) in deleted.output, deleted.output
        assert "Cached embeddings removed: 4" in deleted.output
        assert holding_canary(home.root) == set()
        assert database.run_ids() == ["other"] and len(list(database.run("other").samples("stage"))) == 1
    assert forget_run(home.embedding_cache, run) == 0
    assert holding_canary(lab.out)


def test_an_upload_goes_with_the_last_run_that_uses_it_queued_or_not(api, tmp_path):
    (first, _), (second, _) = post_with_upload(api), post_with_upload(api)
    assert api.delete(f"/v1/runs/{first}").json()["uploads"] == 0
    assert holding_canary(tmp_path) == {"events.csv"}
    assert api.delete(f"/v1/runs/{second}").json() == {
        "id": second,
        "uploads": 1,
        "embeddings": 0,
        "replies": 0,
        "out": None,
        "wiped": True,
    }
    assert holding_canary(tmp_path) == set()
    assert api.get("/v1/runs").json() == [] and api.delete(f"/v1/runs/{second}").status_code == 404


def test_a_run_that_never_got_a_manifest_still_takes_its_upload_along(api):
    run, upload = post_with_upload(api)
    note_uploads(api.lab.home, run, upload)
    api.post(f"/v1/runs/{run}/cancel")
    assert api.delete(f"/v1/runs/{run}").json()["uploads"] == 1


@pytest.mark.slow
def test_a_running_run_is_refused_and_keeps_others_from_rewriting_the_database(api):
    posted, _ = post_with_upload(api)
    for run in ("local", "ended"):
        store_run(api.lab.database, run)
    with api.lab.home.occupy("local"):
        assert api.delete("/v1/runs/local").status_code == 409
        assert api.delete("/v1/runs/ended").json()["wiped"] is False
    with api.lab.queue.turn():
        api.lab.queue.claim(posted)
        assert api.delete(f"/v1/runs/{posted}").status_code == 409
    assert api.delete(f"/v1/runs/{posted}").status_code == 200, "its worker has died"


@pytest.mark.parametrize("run", ["..", "../../kept", "{folder}/kept", "a\0b", ""])
def test_an_id_never_becomes_a_path(tmp_path, run):
    home, run = Home(tmp_path / "home"), run.format(folder=tmp_path)
    kept = [tmp_path / "kept" / "file", tmp_path / "kept.json", home.bundle("other") / "file"]
    for path in kept:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    with home.open_database() as database:
        store_run(database, run)
        delete_runs([run], home, database)
        assert database.run_ids() == []
    assert all(path.exists() for path in kept)


@pytest.mark.slow
def test_the_gateway_forgets_a_run_with_no_model_loaded(tmp_path):
    with stand_in() as model, running_gateway(tmp_path, {}, MEMCURVE_MODELS_ON_DEMAND="1") as gateway:
        gateway.control.select(EmbedderSettings(url=model.url, name="tiny"), None)
        gateway.usage_of("run-a-1", ["shared", "own"], cached=True)
        gateway.usage_of("run-b-12", ["shared"], cached=True)
        gateway.control.select(EmbedderSettings(path=tmp_path / "absent"), None)
        assert gateway.http.post(f"{gateway.url}/control/forget", json={"run": "run-a"}).status_code == 401
        assert [gateway.control.forget(run) for run in ("run", "run-a", "run-b")] == [0, 1, 1]


def test_on_postgresql_a_run_leaves_the_tables_files(engine, tmp_path):
    with running_postgres(engine) as server, server.open() as database:

        def files_with_canary():
            with server.connect() as connection:
                connection.execute("CHECKPOINT")
            return server.container.exec_run(["sh", "-c", f'grep -rl {CANARY} "$PGDATA/base"']).output.split()

        store_run(database, "private", CANARY)
        store_run(database, "other")
        assert files_with_canary()
        assert delete_runs(["private"], Home(tmp_path), database)[0].wiped
        assert files_with_canary() == []
        with database.engine.connect() as connection:
            assert list(connection.scalars(sa.select(schema.samples.c.run))) == ["other"]


def test_text_that_was_deleted_during_a_run_is_wiped_when_that_ends(tmp_path):
    home = Home(tmp_path)
    with home.open_database() as database:
        store_run(database, "private", CANARY)
        with home.occupy("going"):
            assert not delete_runs(["private"], home, database)[0].wiped
        assert holding_canary(tmp_path)
        wipe_if_owed(home, "going")
        assert not holding_canary(tmp_path)


def test_cleaning_uploads_removes_only_those_that_no_run_names(tmp_path):
    home = Home(tmp_path)
    used, unused, mine = (tmp_path / "uploads" / name for name in ("upload-" + "a" * 32, "upload-" + "b" * 32, "mine"))
    for folder in used, unused, mine:
        folder.mkdir(parents=True)
    note_uploads(home, "queued", used.name)
    Cleaning(home, Progress(), dry_run=True).uploads()
    assert unused.exists()
    Cleaning(home, Progress()).uploads()
    assert set(used.parent.iterdir()) == {used, mine}
