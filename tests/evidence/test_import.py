import gzip
import io
import shutil
import zipfile
from dataclasses import replace

import pytest

from memcurve.bundles.outputs import write_outputs
from memcurve.bundles.verification import verify_bundle
from memcurve_results.bundle import Bundle, samples_by_cell
from memcurve_results.record import ResultsError
from tests.evidence.bundles import FIXTURES, KEPT, contents, forging, memcurve
from tests.results.postgres import running_postgres
from tests.server.servers import idle_api

RUN = Bundle(KEPT).manifest().run
FORMATS = sorted(FIXTURES.glob("format-*"))


def assert_whole(home, folder):
    bundle = Bundle(folder)
    with home.open_database() as database:
        stored = database.run(bundle.manifest().run)
        assert stored.measurements() == bundle.measurements() != []
        assert samples_by_cell(stored) == samples_by_cell(bundle)


def assert_all_or_nothing(home):
    bundle = Bundle(KEPT)
    rows = [*bundle.measurements(), replace(bundle.measurements()[0], n=10**30)]
    with home.open_database() as database:
        with pytest.raises(ResultsError, match="Nothing was changed"):
            database.import_run(bundle.manifest(), samples_by_cell(bundle), rows)
        assert database.run_ids() == []


@pytest.mark.slow
@pytest.mark.parametrize("kept", FORMATS, ids=lambda path: path.name)
def test_the_bundle_of_every_format_verifies_imports_and_reports(kept, home, tmp_path):
    run = Bundle(kept / "bundle").manifest().run
    result = memcurve("import", kept / "bundle")
    assert (result.exit_code, f"Imported run {run}." in result.output) == (0, True), result.output
    assert_whole(home, kept / "bundle")
    assert memcurve("report", run, "--out", tmp_path / "page.html").exit_code == 0
    assert "sqlite-fts" in (tmp_path / "page.html").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("kept", FORMATS, ids=lambda path: path.name)
def test_the_database_of_every_format_opens_and_gives_a_bundle_that_verifies(kept, home, tmp_path):
    (home.root / "results.sqlite").write_bytes(gzip.decompress((kept / "results.sqlite.gz").read_bytes()))
    assert_whole(home, kept / "bundle")
    with home.open_database() as database:
        write_outputs(database.run(*database.run_ids()), tmp_path / "out")
    assert verify_bundle(tmp_path / "out").faults == []


def test_importing_twice_changes_nothing_and_another_run_of_that_id_is_refused(copy, home):
    assert memcurve("import", copy).exit_code == 0
    again = memcurve("import", copy)
    assert (again.exit_code, "in this lab already" in again.output) == (0, True)
    first = shutil.copytree(copy, copy.with_name("first"))
    with forging(copy, "queries.jsonl") as queries:
        queries[0]["question"] = "another warm-up"
    other = memcurve("import", copy)
    assert (other.exit_code, "has another run" in other.output) == (2, True)
    assert_whole(home, first)
    assert contents(home.bundle(RUN)) == contents(first)


def test_the_api_has_an_imported_run_and_hands_out_the_same_bytes(copy, home):
    memcurve("import", copy)
    with idle_api(home.root) as api:
        assert api.get(f"/v1/runs/{RUN}").json()["state"] == "done"
        archive = zipfile.ZipFile(io.BytesIO(api.get(f"/v1/runs/{RUN}/bundle").content))
    assert {name: archive.read(name) for name in archive.namelist()} == contents(copy)


def test_the_api_refuses_a_metric_or_a_system_that_the_run_does_not_have(home):
    memcurve("import", KEPT)
    system, route = Bundle(KEPT).manifest().cells[0].system, f"/v1/runs/{RUN}/measurements"
    with idle_api(home.root) as api:
        assert api.get(f"{route}?metric=recall@10&system={system}").json() != []
        assert api.get(f"{route}?metric=token_f1").json() == []
        for query, meant in (("metric=disk_byte", "disk_bytes"), (f"system={system}x", system)):
            refused = api.get(f"{route}?{query}")
            assert refused.status_code == 422 and f"Did you mean {meant}?" in refused.text


@pytest.mark.slow
@pytest.mark.parametrize("run", ["../../outside", "/outside", "..", "", "a\n", "x" * 300])
def test_a_run_id_never_becomes_a_path(copy, home, run):
    with forging(copy, "manifest.json") as manifest:
        manifest["run"] = run
    with forging(copy, "measurements.csv") as rows:
        for row in rows:
            row["run"] = run
    result = memcurve("import", copy)
    assert (result.exit_code, "is no run's id" in result.output) == (1, True)
    assert list(home.root.iterdir()) == []


def test_the_other_labs_out_folder_is_forgotten(copy, home, tmp_path):
    with forging(copy, "manifest.json") as manifest:
        manifest["plan"]["out"] = str(tmp_path / "precious")
    assert memcurve("import", copy).exit_code == 0
    with home.open_database() as database:
        assert database.run(RUN).manifest().plan["out"] is None


def test_an_import_that_fails_at_its_last_row_leaves_nothing(home):
    assert_all_or_nothing(home)


def test_postgresql_takes_a_run_whole_and_shows_it_to_the_dashboards(engine, copy, home, monkeypatch, tmp_path):
    with running_postgres(engine) as server, server.connect() as connection:
        (tmp_path / "password").write_text(server.password)
        monkeypatch.setenv("MEMCURVE_DATABASE_URL", server.url)
        monkeypatch.setenv("MEMCURVE_DATABASE_PASSWORD_FILE", str(tmp_path / "password"))
        assert_all_or_nothing(home)
        assert [memcurve("import", copy).exit_code for _ in range(2)] == [0, 0]
        assert_whole(home, copy)
        assert connection.execute("SELECT run, events_stored FROM dashboards.cells").fetchall() == [(RUN, 40)] * 2
        assert connection.execute("SELECT FROM dashboards.figures").rowcount > 0
