"""A PostgreSQL that the last release filled, with a run of every suite, before and after its upgrade."""

import re
import tarfile
from types import SimpleNamespace

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext

from memcurve_analysis.results import Results
from memcurve_results import postgresql
from tests.evidence.bundles import FIXTURES
from tests.results.test_storage import METADATA

pytestmark = pytest.mark.slow

_TABLES = ("runs", "summaries", "cells", "stages", "ticks", "measurements")
_VIEWS = "SELECT viewname, definition FROM pg_views WHERE schemaname = 'dashboards'"
_OF_FIGURES = ("figures", "agent_figures", "load_figures")


def contents(engine):
    with engine.connect() as connection:
        names = connection.scalars(sa.text(_VIEWS)).all()
        return {name: connection.exec_driver_sql(f"SELECT * FROM dashboards.{name}").mappings().all() for name in names}


def alike(rows, columns):
    def rounded(value):
        # A part's settings were in the order of PostgreSQL's JSON.
        if isinstance(value, str) and "({" in value:
            return sorted(value)
        return round(value, 6) if isinstance(value, float) else value

    return sorted(repr([rounded(row[column]) for column in columns]) for row in rows)


@pytest.fixture(scope="module")
def upgraded(new_database, tmp_path_factory):
    folder, empty = tmp_path_factory.mktemp("released"), new_database()
    with tarfile.open(FIXTURES / "format-1/scoring-3.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    source = sa.create_engine(f"sqlite:///{folder}/results.sqlite")
    engine = postgresql.create_engine(sa.make_url(empty.url), empty.server.password)
    with source.connect() as released, engine.begin() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", "memcurve_results:migrations")
        command.upgrade(config, "0006")
        for name in _TABLES:
            table = sa.Table(name, sa.MetaData(), autoload_with=released)
            connection.execute(table.insert(), released.execute(table.select()).mappings().all())
        # That release let the interval of an unsteady figure pass its bounds.
        connection.exec_driver_sql("UPDATE measurements SET low = -1 WHERE repeat IS NULL AND unit = 'ms'")
        connection.exec_driver_sql("CREATE VIEW mine AS SELECT series, answer FROM dashboards.gates")
    before = contents(engine)
    with empty.open() as database:
        yield SimpleNamespace(database=database, before=before, after=contents(engine), sql=empty.sql)
    for one in (source, engine):
        one.dispose()


def test_the_schema_is_the_declared_one_and_a_users_own_view_stays(upgraded):
    with upgraded.database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), METADATA) == []
        assert connection.exec_driver_sql("SELECT * FROM mine").rowcount == len(upgraded.after["gates"]) > 0


def test_every_view_gives_what_it_gave_but_for_what_is_pooled_afresh(upgraded):
    assert upgraded.before.keys() == upgraded.after.keys()
    for name, before in upgraded.before.items():
        after, columns = upgraded.after[name], list(before[0]) if before else []
        if name == "per_agent":
            # It only serves the gates, so it no longer has the sizes of suites that have none.
            before = [row for row in before if row["run"] in {gate["run"] for gate in upgraded.before["gates"]}]
        # An earlier run gains these when it is read.
        after = [row for row in after if row.get("metric") != "growth_per_tenfold"]
        assert len(after) == len(before), name
        if name in _OF_FIGURES:
            names = [column for column in columns if column not in ("low", "high", "note")]
            assert alike(after, names) == alike(before, names), name
            before, after = ([row for row in rows if row["repeat"]] for rows in (before, after))
        assert alike(after, columns) == alike(before, columns), name


def test_no_interval_passes_its_metrics_bounds_and_the_stored_rows_are_as_they_were(upgraded):
    def below_zero(views):
        rows = (row for name in _OF_FIGURES for row in views[name])
        return [row for row in rows if row["unit"] in ("ms", "bytes", "share") and (row["low"] or 0) < 0]

    assert below_zero(upgraded.before) and not below_zero(upgraded.after)
    stored = upgraded.database.run(below_zero(upgraded.before)[0]["run"])
    assert any((row.low or 0) < 0 for row in stored.measurements())
    shown = Results(stored.manifest(), stored.measurements()).measurements
    drawn = (row for name in _OF_FIGURES for row in upgraded.after[name] if row["run"] == stored.id)
    assert {(row["metric"], row["low"]) for row in drawn} <= {(row.metric, row.low) for row in shown}


def test_the_views_only_select(upgraded):
    _, views = upgraded.sql(_VIEWS)
    computing = r"manifest|json|~|strpos|substring|regexp|replace|CASE|RECURSIVE|suite (=|<>)|[<>]=? \(?\d"
    assert len(views) > 10 and [name for name, definition in views if re.search(computing, definition)] == []
