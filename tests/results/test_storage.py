import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext

from memcurve_analysis.figures import Subject
from memcurve_analysis.manifest import CellRecord, Manifest, WorkloadRecord
from memcurve_analysis.measuring import measure_stage
from memcurve_analysis.samples import QuerySample, ReturnedHit, StageSample
from memcurve_results import schema
from memcurve_results.bundle import SAMPLE_FILES, Bundle, write_bundle
from memcurve_results.database import Database
from memcurve_results.queue import jobs
from memcurve_results.record import ResultsError

# By way of the queue, which adds its own table.
METADATA = jobs.metadata
ODD = 'a "quote", a\nnew line, NUL \0, \u2028 and 🦉'


def store_small_run(database, run="r"):
    cell = CellRecord(number=1, system="s", params="a=1", repeat=1, launcher="local")
    workload = WorkloadRecord(name="w", kind="user", agents=1)
    stored = database.create_run(
        Manifest(
            run=run,
            state="done",
            started=datetime.now(UTC),
            memcurve="0",
            plan={"suite": "scaling", "k": 10, "repeats": 1, "seed": 0},
            workload=workload,
            tokenizer="t",
            machine={},
            cells=[cell],
        )
    )
    hits = [ReturnedHit(text=ODD, event_ids=["e"])]
    samples = [
        QuerySample(stage=5, ms=1 / 3, purpose="measured", question_id="q", question=ODD, history=0, k=10, hits=hits),
        StageSample(stage=5, agents=1, events=5),
    ]
    stored.add_samples(1, samples)
    subject = Subject(run=run, suite="scaling", workload="w", system="s", params="a=1", repeat=1, k=10)
    stored.add_measurements(measure_stage(subject, 5, samples))
    return stored


@pytest.fixture
def stored(tmp_path):
    with Database.at(tmp_path / "results.sqlite") as database:
        yield store_small_run(database)


def test_the_live_query_time_is_of_the_queries_that_the_figures_time(tmp_path):
    known = {"stage": 5, "question_id": "q", "question": "?", "history": 0, "k": 10}
    repeated = [QuerySample(ms=1, purpose="measured", asked_before=True, **known)] * 3
    timed = [QuerySample(ms=20, purpose="measured", **known), QuerySample(ms=40, purpose="reworded", **known)]
    with Database.at(tmp_path / "results.sqlite") as database:
        store_small_run(database).add_samples(1, [*repeated, QuerySample(ms=1, purpose="panel", **known), *timed])
        with database.engine.connect() as connection:
            assert max(connection.scalars(sa.select(schema.ticks.c.query_ms))) == 30


def test_the_migrations_make_the_declared_schema(stored, tmp_path):
    engine = sa.create_engine(f"sqlite:///{tmp_path}/results.sqlite")
    with engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), METADATA) == []
    engine.dispose()


def test_a_bundle_holds_exactly_what_the_database_does(stored, tmp_path):
    write_bundle(stored, tmp_path / "out")
    bundle = Bundle(tmp_path / "out")
    assert bundle.manifest() == stored.manifest()
    assert bundle.measurements() == stored.measurements() != []
    assert all(list(bundle.samples(kind)) == list(stored.samples(kind)) for kind in SAMPLE_FILES)
    assert next(bundle.samples("query"))[1].question == ODD


def test_the_csv_has_the_fixed_columns_and_plain_integers(stored, tmp_path):
    write_bundle(stored, tmp_path)
    lines = (tmp_path / "measurements.csv").read_text().splitlines()
    key, rest = "run,suite,workload,system,params,repeat,stage,agents,slice,metric,source", "events,value,low,high"
    assert lines[0] == f"{key},{rest},unit,n,outcome,note,lower_bound,noisy,scripted,missing_repeats,law,flags"
    assert "r,scaling,w,s,a=1,1,5,1,all,hits_mean,measured,5,1,,,hits,1,ok,,false,false,false,0,," in lines


def test_a_damaged_bundle_is_refused_with_its_line(stored, tmp_path):
    write_bundle(stored, tmp_path)
    with (tmp_path / "queries.jsonl").open("a") as file:
        file.write('{"cell": 1, "kind": "query"}\n')
    with pytest.raises(ResultsError, match=r"queries\.jsonl, line 2"):
        list(Bundle(tmp_path).samples("query"))


def test_results_of_a_newer_version_are_refused(stored, tmp_path):
    (tmp_path / "manifest.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(ResultsError, match="format 99"):
        Bundle(tmp_path).manifest()
    with closing(sqlite3.connect(tmp_path / "results.sqlite")) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(ResultsError, match="newer memcurve"):
        Database.at(tmp_path / "results.sqlite")


def test_a_database_of_the_first_schema_is_upgraded_with_its_runs(tmp_path):
    config, engine = Config(), sa.create_engine(f"sqlite:///{tmp_path}/results.sqlite")
    config.set_main_option("script_location", "memcurve_results:migrations")
    with engine.begin() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "0001")
        connection.exec_driver_sql("INSERT INTO runs VALUES ('old', '{}')")
    engine.dispose()
    with Database.at(tmp_path / "results.sqlite") as database:
        store_small_run(database)
        assert database.run_ids() == ["old", "r"]
