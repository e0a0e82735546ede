import pytest
import yaml

from memcurve.containers.images import ensure_image
from memcurve.launchers.local import LocalLauncher
from memcurve.plans.candidates import resolve_candidates
from memcurve.plans.plan import Plan
from memcurve_suites.api import CellFailedError
from tests import images
from tests.conftest import missing
from tests.durability.trials import SERVER, damage, run
from tests.engine import inventory

pytestmark = pytest.mark.slow

FULL_CONTENTION = {"writers": 8, "writes": 25}


def assert_nothing_is_lost(finished, system):
    assert damage(finished, system) == {}
    assert finished.value(system, "declares_durable") == 1
    safe, naive = (finished.row(system, f"lost_updates_{way}") for way in ("safe", "naive"))
    assert (safe["value"], safe["n"], naive["n"]) == ("0", "200", "200")
    assert int(naive["value"]) > 0


def test_files_and_sqlite_lose_nothing_but_naive_updates(lab):
    finished = run(lab, ["sqlite-fts", "file-jsonl"], FULL_CONTENTION)
    assert_nothing_is_lost(finished, "sqlite-fts")
    assert_nothing_is_lost(finished, "file-jsonl")
    assert 15 / 25 <= finished.value("sqlite-fts", "stale_share") < 1
    assert lab.processes() == []


def test_postgresql_is_killed_with_its_system_and_loses_nothing_but_naive_updates(lab):
    (candidate,) = resolve_candidates(Plan(systems=["pg-gin"]), str)
    try:
        LocalLauncher(lab.env, lab.env["MEMCURVE_INSTALLS"]).prepare(candidate)
    except CellFailedError as reason:
        missing(str(reason))
    assert_nothing_is_lost(run(lab, ["pg-gin"], FULL_CONTENTION), "pg-gin")
    assert lab.processes() == []


@pytest.fixture
def nothing_is_left(engine):
    before = inventory(engine)
    yield
    assert inventory(engine) == before


def test_containers_are_killed_and_started_again_on_their_volumes(lab, engine, nothing_is_left):
    dockerfile = f'FROM {images.PYTHON}\nCOPY app.py /\nENTRYPOINT ["python", "/app.py"]\nCMD ["acknowledges-early"]\n'
    image = ensure_image(
        engine, "memcurve-test", {"Dockerfile": dockerfile.encode(), "app.py": SERVER.read_bytes()}, {}
    )
    service = {"image": image, "command": ["does-not-start"], "volumes": ["data:/data"]}
    (lab.folder / "compose.yaml").write_text(yaml.safe_dump({"services": {"api": service}, "volumes": {"data": {}}}))
    systems = [
        "sqlite-fts",
        {"name": "early", "image": image},
        {"name": "broken", "compose": "compose.yaml", "service": "api"},
    ]
    finished = run(lab, systems, FULL_CONTENTION | {"kills": 2}, launcher="docker")
    assert_nothing_is_lost(finished, "sqlite-fts")
    assert finished.value("early", "kills_with_loss") == 2
    assert finished.value("broken", "stores_unreadable") == 2


def test_a_back_ends_container_is_killed_with_its_systems(lab, engine, nothing_is_left):
    # This design needs no pgvector.
    lab.env.setdefault("MEMCURVE_PGVECTOR_IMAGE", images.POSTGRES)
    assert_nothing_is_lost(run(lab, ["pg-gin"], FULL_CONTENTION | {"kills": 2}, launcher="docker"), "pg-gin")
