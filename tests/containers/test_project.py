import pytest

from memcurve.containers.compose import cell_project, image_project, validation_errors
from memcurve.containers.images import content_tag
from memcurve.plans.plan import Limits


def bind(source, **more):
    return {"volumes": [{"type": "bind", "source": source, "target": "/x", **more}]}


@pytest.mark.parametrize(
    ("service", "rest", "objection"),
    [
        (bind("/var/run/docker.sock", read_only=True), {}, "Docker socket"),
        (bind("/run", read_only=True), {}, "Docker socket"),
        (bind("/srv/data"), {}, "outlives a cell"),
        ({"privileged": True}, {}, "privileged"),
        ({"network_mode": "host"}, {}, "network_mode"),
        ({}, {"networks": {"n": {"external": True, "name": "memcurve_backend"}}}, "outlives a cell"),
        ({}, {"volumes": {"v": {"driver_opts": {"o": "bind"}}}}, "outlives a cell"),
    ],
)
def test_a_project_that_reaches_beyond_its_cell_is_refused(service, rest, objection):
    (found,) = validation_errors({"services": {"api": service}, **rest}, "api")
    assert objection in found


def test_a_read_only_file_is_no_objection():
    assert not list(validation_errors({"services": {"api": bind("/srv/settings.ini", read_only=True)}}, "api"))


def test_a_cell_has_the_labels_and_limits_and_takes_text_as_text():
    limits = Limits.model_validate({"cpus": 0.5, "memory": "512MiB"})
    project = cell_project(image_project("a:1", "/data"), "system", {"KEY": "a$HOME"}, limits, {"ours": "yes"})
    service = project["services"]["system"]
    assert (service["cpus"], service["mem_limit"], service["memswap_limit"]) == (0.5, 2**29, 2**29)
    assert service["environment"] == {"KEY": "a$$HOME"}
    assert all(part["labels"] == {"ours": "yes"} for kind in project.values() for part in kind.values())


def test_a_tag_follows_names_content_and_arguments():
    cases = [({"a": b"1"}, {}), ({"a": b"2"}, {}), ({"b": b"1"}, {}), ({"a": b"1"}, {"BASE": "x"})]
    assert len({content_tag("n", *case) for case in cases * 2}) == len(cases)


def test_a_service_has_the_same_open_files_under_any_engine_unless_it_sets_its_own(monkeypatch):
    monkeypatch.setattr("memcurve.containers.compose.getrlimit", lambda _: (1024, 524288))
    project = {"services": {"api": {}, "db": {"ulimits": {"nofile": 4096}}}}
    services = cell_project(project, "api", {}, Limits(), {})["services"]
    assert [one["ulimits"]["nofile"] for one in services.values()] == [{"soft": 65535, "hard": 65535}, 4096]
