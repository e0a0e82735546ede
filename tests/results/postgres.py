"""A real PostgreSQL, in a container."""

import secrets
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

import psycopg
from docker.models.containers import Container

from memcurve.child import LOOPBACK, free_port
from memcurve_results.database import Database
from tests import images
from tests.lab import wait_until


@dataclass(frozen=True)
class Server:
    container: Container
    port: int
    password: str
    name: str = "memcurve"

    @property
    def url(self):
        return f"postgresql://memcurve@{LOOPBACK}:{self.port}/{self.name}"

    def open(self):
        return Database(self.url, self.password)

    def connect(self, user="memcurve", password=None):
        return psycopg.connect(self.url, user=user, password=password or self.password, autocommit=True)

    def new_database(self):
        name = f"test_{secrets.token_hex(4)}"
        with self.connect() as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return replace(self, name=name)

    def answers(self):
        with suppress(psycopg.OperationalError), self.connect():
            return True
        return False


@contextmanager
def running_postgres(engine):
    port, password = free_port(), secrets.token_hex(12)
    container = engine.containers.run(
        images.POSTGRES,
        ["postgres", "-c", "fsync=off", "-c", "log_statement=ddl"],
        detach=True,
        environment={"POSTGRES_USER": "memcurve", "POSTGRES_PASSWORD": password},
        ports={"5432/tcp": (LOOPBACK, port)},
    )
    try:
        server = Server(container, port, password)
        wait_until(server.answers)
        yield server
    finally:
        container.remove(force=True, v=True)
