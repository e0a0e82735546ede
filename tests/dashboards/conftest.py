"""A real PostgreSQL, which needs no Docker."""

import secrets
from dataclasses import dataclass

import pytest

from memcurve_results.database import Database
from tests.adapters.in_process import connect, running_postgres


@dataclass(frozen=True)
class EmptyDatabase:
    server: object
    name: str

    @property
    def url(self):
        return f"postgresql://memcurve@{self.server.host}:{self.server.ports['sql']}/{self.name}"

    def open(self):
        database = Database(self.url, self.server.password)
        database.grant_reader("grafana", "password")
        return database

    def sql(self, query):
        """The columns and rows that Grafana's role gets."""
        with connect(self.server, dbname=self.name, user="grafana", password="password") as connection:
            cursor = connection.execute(query)
            return [column.name for column in cursor.description], cursor.fetchall()


@pytest.fixture(scope="package")
def new_database(tmp_path_factory):
    with running_postgres(tmp_path_factory.mktemp("postgres")) as server:

        def create():
            name = f"test_{secrets.token_hex(4)}"
            with connect(server) as connection:
                connection.execute(f"CREATE DATABASE {name}")
            return EmptyDatabase(server, name)

        yield create
