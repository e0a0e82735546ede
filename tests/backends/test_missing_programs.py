"""What the recipes say on a machine that lacks what they need. The java here is a stand-in that prints a version."""

import pytest

from memcurve_adapters.backends.java import find_java
from memcurve_adapters.installing import MissingError
from tests.backends.servers import recipe


@pytest.fixture(autouse=True)
def bare_machine(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.delenv("JAVA_HOME", raising=False)


def put_java(home, version):
    program = home / "bin/java"
    program.parent.mkdir(parents=True)
    program.write_text(f"#!/bin/sh\necho 'openjdk version \"{version}\"' >&2\n")
    program.chmod(0o755)
    return program


@pytest.mark.parametrize("name", ["cassandra", "pulsar"])
@pytest.mark.parametrize(
    ("version", "said"),
    [
        (None, "there is no java. Install it .*openjdk-17"),
        ("1.8.0_402", "is Java 8. Install it"),
        ("25", "is Java 25. Install it"),
        ("17.0.15", "Install Maven"),
    ],
)
def test_a_java_server_says_what_to_install(tmp_path, name, version, said):
    if version:
        put_java(tmp_path, version)
    with pytest.raises(MissingError, match=said):
        recipe(name, tmp_path / "installs").install()


@pytest.mark.parametrize(("at_home", "chosen"), [("17.0.2", "home/bin/java"), ("25", "bin/java")])
def test_java_home_comes_first_if_it_fits(tmp_path, monkeypatch, at_home, chosen):
    put_java(tmp_path, "17.0.15")
    put_java(tmp_path / "home", at_home)
    monkeypatch.setenv("JAVA_HOME", str(tmp_path / "home"))
    assert find_java("It", [17]).program == tmp_path / chosen


def test_rabbitmq_says_what_to_install(tmp_path):
    with pytest.raises(MissingError, match=r"Install RabbitMQ.*micromamba"):
        recipe("rabbitmq", tmp_path / "installs").install()
